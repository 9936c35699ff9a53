// Loops whose data may stay on a GPU, and which look at it, change it or throw between two launches.
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

public class Steps {
    static final int N = 70;

    static class Field {
        double[] now = new double[N], next = new double[N];
        int[] reach = new int[1000];
        double time;
        int step;

        Field() {
            now[N / 2] = 1e9;
        }

        /** It throws in the middle of a step, for one element, if its reach is too long. */
        void advance() {
            int far = reach[step];
            IntStream.range(1, N - 1).parallel().forEach(i -> next[i] = (now[i - 1] + now[i == N - 2 ? i + 1 + far : i + 1]) / 2 + time);
            swap();
        }

        void advanceInLoop() {
            double[] from = now, to = next;
            int far = reach[step];
            for (int i = 1; i < N - 1; i++) to[i] = (from[i - 1] + from[i + 1 + far]) / 2 + time;
            swap();
        }

        void swap() {
            double[] old = now;
            now = next;
            next = old;
            time += 0.125;
            step++;
        }
    }

    /** Only the last element throws, so that all others have run. */
    static void throwsInStep500() {
        Field field = new Field();
        field.reach[500] = 1;
        try {
            while (field.step < 1000) field.advance();
        } catch (ArrayIndexOutOfBoundsException thrown) {
            // Other threads may still be at the step's other elements.
            java.util.concurrent.ForkJoinPool.commonPool().awaitQuiescence(1, java.util.concurrent.TimeUnit.MINUTES);
            Show.digest("a stream throws in step " + field.step + " at " + field.time, field.now);
        }
    }

    static void loopThrowsInStep500() {
        Field field = new Field();
        field.reach[500] = 5;
        try {
            while (field.step < 1000) field.advanceInLoop();
        } catch (ArrayIndexOutOfBoundsException thrown) {
            Show.digest("a loop throws in step " + field.step + " at " + field.time, field.now, field.next);
            System.out.println(thrown + " " + Arrays.toString(thrown.getStackTrace()));
        }
    }

    static void throwsBetweenSteps() {
        Field field = new Field();
        int caught = 0;
        try {
            for (int step = 0; ; step++) {
                field.advance();
                try {
                    caught += 0 / (step % 7);
                } catch (ArithmeticException inside) {
                    caught += (int) field.now[N / 2] % 10;
                }
                field.reach[40 - step] = 0;
            }
        } catch (ArrayIndexOutOfBoundsException thrown) {
            Show.digest("between steps " + caught + " " + thrown + " " + Arrays.toString(thrown.getStackTrace()), field.now, field.next);
        }
    }

    static volatile int progress;

    static double looksAndTouches() {
        Field field = new Field();
        double seen = 0;
        for (int step = 0; step < 90; step++) {
            field.advance();
            switch (step % 30) {
                case 3 -> seen += field.now[N / 2];
                case 6 -> field.now[5] = seen;
                case 9 -> seen += Arrays.stream(field.next).sum();
                case 12 -> System.arraycopy(field.now, 0, field.next, 1, 9);
                case 15 -> field.next = field.next.clone();
                case 18 -> seen += Arrays.stream(field.now).parallel().anyMatch(value -> value > 1e7) ? 1 : 2;
                case 21 -> progress = step;
                case 24 -> seen += Arrays.stream(field.now).parallel().mapToObj(String::valueOf).filter(text -> text.contains("5")).count();
                case 27 -> {
                    if (step > 80) return seen + field.next[N / 3];
                }
                default -> seen *= 1.5;
            }
        }
        return 0;
    }

    static void untilItSettles() {
        double[] a = new double[N], b = new double[N];
        a[0] = b[0] = 1;
        int sweeps = 0;
        for (double change = 1; change > 1e-3; sweeps++) {
            Arrays.parallelSetAll(b, i -> i == 0 || i == N - 1 ? a[i] : (a[i - 1] + a[i + 1]) / 2);
            change = IntStream.range(0, N).parallel().mapToDouble(i -> (a[i] - b[i]) * (a[i] - b[i])).sum();
            for (int i = 0; i < N; i++) a[i] = b[i];
        }
        Show.digest("settled after " + sweeps, a, b);
    }

    /** The inner loop is too long to be watched, and runs in Java. */
    static void withLongLoopBetween(int steps, int rounds) {
        Field field = new Field();
        long text = 0;
        for (int step = 0; step < steps; step++) {
            field.advance();
            for (int round = 0; round < (step % 3 == 0 ? rounds : 0); round++) text += Integer.toString(round).length();
        }
        Show.digest("long loops " + text, field.now);
    }

    static class Body {
        double place, speed;
    }

    static void bodies() {
        List<Body> bodies = new ArrayList<>();
        while (bodies.size() < N) bodies.add(new Body());
        Body first = bodies.get(0);
        for (int frame = 0; frame < 4; frame++) {
            for (int step = 0; step < 5; step++) {
                double push = frame - step;
                bodies.parallelStream().forEach(body -> body.place += body.speed += push);
            }
            if (frame == 2) first.speed += first.place;
        }
        System.out.println(first.place + " " + bodies.get(N - 1).place);
    }

    public static void main(String[] args) {
        throwsInStep500();
        loopThrowsInStep500();
        throwsBetweenSteps();
        System.out.println(looksAndTouches());
        untilItSettles();
        withLongLoopBetween(12, 3000);
        bodies();
    }
}
