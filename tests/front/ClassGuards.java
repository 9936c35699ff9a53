import java.util.stream.Stage;

/** Receivers are guessed from the live objects, and from what earlier kernels have seen. */
class ClassGuards {
    interface Shape {
        int corners();
    }

    record Triangle() implements Shape {
        public int corners() {
            return 3;
        }
    }

    record Square() implements Shape {
        public int corners() {
            return 4;
        }
    }

    // translate One{shape: Triangle{}}; emits 3
    // translate One{shape: Triangle{}}; seen Square; emits 3
    static class One extends Stage {
        Shape shape;

        public long apply(int i) {
            return shape.corners();
        }
    }

    // translate Many{shapes: Shape[Square{}, Triangle{}, null]}; brief; emits 4 3 null bounds
    static class Many extends Stage {
        Shape[] shapes;

        public long apply(int i) {
            return shapes[i].corners();
        }
    }

    // translate Casts{things: java.lang.Object[Square{}, Triangle{}, int[]]}; brief; emits 40 3 class
    static class Casts extends Stage {
        Object[] things;

        public long apply(int i) {
            if (things[i] instanceof Square square) return 10 * square.corners();
            return ((Shape) things[i]).corners();
        }
    }

    // translate Patterns{shapes: Shape[Square{}, Triangle{}, null]}; brief; emits 2 1 0
    static class Patterns extends Stage {
        Shape[] shapes;

        public long apply(int i) {
            return switch (shapes[i]) {
                case null -> 0;
                case Triangle triangle -> 1;
                case Square square -> 2;
                default -> 3;
            };
        }
    }

    static class Late {
        static int number;
    }

    // translate Early{}; brief; unloaded Late; emits 0 unlinked
    // translate Early{}; brief; uninitialized Late; emits 0 unlinked
    // translate Early{}; brief; static Late.number = 7; emits 0 7
    static class Early extends Stage {
        public long apply(int i) {
            return i == 0 ? 0 : Late.number;
        }
    }
}
