import java.util.stream.Stage;

/** An element goes on inside a loop. The rest of the outer iteration is a copy, so that each loop has one entry. */
class Resuming {
    // translate Nested{}; resume 3 100 1 2; emits 108
    static class Nested extends Stage {
        public long apply(int i) {
            int sum = 0;
            for (int row = 0; row < i; row++)
                for (int column = 0; column < 3; column++) sum += row * column;
            return sum;
        }
    }
}
