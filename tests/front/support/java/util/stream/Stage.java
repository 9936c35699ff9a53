package java.util.stream;

/** Stands for the sink of a mapping stage. It has no fields, so a translation holds little but the test's own code. */
public abstract class Stage {
    /** The last sink, which is never compiled. */
    static class Last {
        void accept(long value) {}
    }

    public abstract long apply(int i);

    final void accept(int i) {
        long value = apply(i);
        new Last().accept(value);
    }
}
