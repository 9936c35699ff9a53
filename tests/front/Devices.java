import java.util.stream.Stage;

/** What differs by the capabilities of the device. */
class Devices {
    // Only a GPU that works in the heap must leave a loop for a safepoint.
    // translate Loop{}; brief; emits 0 0 1 3
    // translate Loop{}; brief; gpu heap; emits 0 0 1 3
    // translate Loop{}; brief; gpu own; emits 0 0 1 3
    static class Loop extends Stage {
        public long apply(int i) {
            int sum = 0;
            for (int k = 0; k < i; k++) sum += k;
            return sum;
        }
    }

    // translate LongArray{}; brief; emits 0 100 200
    // translate LongArray{}; brief; gpu own; emits 0 100 unusual
    static class LongArray extends Stage {
        public long apply(int i) {
            return new byte[100 * i].length;
        }
    }

    // translate Allocation{}; brief
    // translate Allocation{}; gpu heap
    static class Allocation extends Stage {
        public long apply(int i) {
            return new Object[i].length;
        }
    }

    // translate Reference{}; brief
    // translate Reference{}; gpu heap
    static class Reference extends Stage {
        Object last;

        public long apply(int i) {
            last = this;
            return i;
        }
    }

    // translate StopFlag{}; brief
    // translate StopFlag{}; brief; gpu own
    static class StopFlag extends Stage {
        boolean stop;

        public long apply(int i) {
            double sum = 0;
            while (!stop) sum += Math.random();
            return (long) sum;
        }
    }
}
