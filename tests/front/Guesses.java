import java.util.stream.Stage;

/** A divisor or a short loop's bound is taken to stay as it is. Other numbers are not. */
class Guesses {
    // translate Divisor{width: 3, offset: 10}; guess; emits 10 11 12 10
    // translate Divisor{width: 3, offset: 10}; brief; emits 10 11 12 10
    static class Divisor extends Stage {
        int width;
        int offset;

        public long apply(int i) {
            return i % width + offset;
        }
    }

    // translate Bound{radius: 4}; guess; brief; emits 0 4
    // translate Bound{radius: 400}; guess; brief; emits 0 400
    static class Bound extends Stage {
        int radius;

        public long apply(int i) {
            int sum = 0;
            for (int k = 0; k < radius; k++) sum += i;
            return sum;
        }
    }
}
