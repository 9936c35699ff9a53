import java.util.stream.Stage;

/** New objects stay virtual through merges and loops, until the heap is to see them. */
class VirtualObjects {
    static class Box {
        int number;
        Box next;

        Box(int number) {
            this.number = number;
        }
    }

    // The guard's state describes the object.
    // translate Guarded{}; emits zero 7 5
    static class Guarded extends Stage {
        public long apply(int i) {
            Box box = new Box(i);
            return 6 / i + box.number;
        }
    }

    // translate Merged{old: Box{number: 50}}; brief; emits 50 1 null 3
    static class Merged extends Stage {
        Box old;

        public long apply(int i) {
            Box box = i == 0 ? old : i == 2 ? null : new Box(i);
            return box.number;
        }
    }

    // Two variables hold one object in some elements, and two in others.
    // translate Aliased{}; brief; emits 1110 20 1110 40
    static class Aliased extends Stage {
        public long apply(int i) {
            Box first = new Box(i + 1);
            Box second = i % 2 == 0 ? first : new Box(0);
            second.number = 11;
            return (first == second ? 1000 : 0) + 10 * first.number;
        }
    }

    // translate Carried{}; brief; emits 1 2 4 8
    static class Carried extends Stage {
        public long apply(int i) {
            Box box = new Box(1);
            for (int k = 0; k < i; k++) box = new Box(2 * box.number);
            return box.number;
        }
    }

    // translate Escaping{boxes: Box[null]}; brief
    static class Escaping extends Stage {
        Box[] boxes;

        public long apply(int i) {
            boxes[i] = new Box(i);
            return i;
        }
    }

    // No finite set of virtual objects describes the list, so its nodes are allocated.
    // translate Growing{}; brief
    static class Growing extends Stage {
        public long apply(int i) {
            Box list = new Box(0);
            for (int k = 0; k < i; k++) {
                Box node = new Box(k);
                node.next = list;
                list = node;
            }
            return list.number;
        }
    }
}
