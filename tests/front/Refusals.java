import java.util.stream.Stage;

/** A function is refused if no element could get through it. Otherwise only the path gives up. */
class Refusals {
    // translate Prints{}; static java.lang.System.out = java.io.PrintStream{}
    static class Prints extends Stage {
        public long apply(int i) {
            System.out.println(i);
            return i;
        }
    }

    // Printing waits for no other element.
    // translate PrintsRarely{}; brief; static java.lang.System.out = java.io.PrintStream{}; emits 0 unsupported 2
    static class PrintsRarely extends Stage {
        public long apply(int i) {
            if (i == 1) System.out.println(i);
            return i;
        }
    }

    // translate LocksRarely{}; brief; emits 0 unsupported 2
    static class LocksRarely extends Stage {
        synchronized void note() {}

        public long apply(int i) {
            if (i == 1) note();
            return i;
        }
    }

    // translate Volatile{}
    static class Volatile extends Stage {
        volatile int number;

        public long apply(int i) {
            return number;
        }
    }

    // translate Text{}
    static class Text extends Stage {
        public long apply(int i) {
            return ("#" + i).length();
        }
    }

    // translate Throws{}
    static class Throws extends Stage {
        public long apply(int i) {
            throw new IllegalStateException();
        }
    }

    record Point(int x) {}

    // translate RecordText{}
    static class RecordText extends Stage {
        public long apply(int i) {
            return new Point(i).toString().length();
        }
    }

    // translate Stores{}; search
    static class Stores extends Stage {
        int last;

        public long apply(int i) {
            return last = i;
        }
    }

    // translate MakesString{}
    static class MakesString extends Stage {
        public long apply(int i) {
            return new String(new char[i]).length();
        }
    }

    // translate MakesThread{}
    static class MakesThread extends Stage {
        public long apply(int i) {
            return new Thread().getPriority();
        }
    }

    // translate Dimensions{}
    static class Dimensions extends Stage {
        public long apply(int i) {
            return new int[1][1][1][1][i].length;
        }
    }
}
