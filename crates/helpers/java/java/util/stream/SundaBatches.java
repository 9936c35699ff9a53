package java.util.stream;

import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;
import java.util.function.IntConsumer;
import java.util.function.LongConsumer;
import jdk.internal.vm.annotation.Hidden;

/**
 * Sources that have no index, such as sets, iterators and concatenations. They split as they do without Sunda. A part
 * that is a range or an array runs as that, and the elements of others are gathered into arrays where that cannot show.
 */
final class SundaBatches implements Consumer<Object>, IntConsumer, LongConsumer, DoubleConsumer {
    private static final int MAX_LENGTH = 2048;
    private static final int LEAST_LENGTH = 64;

    private final SundaRun run;
    /** Null if it drops what it gets. */
    private final SundaChain chain;
    private final int length;
    /** The one for the stream's type of element is used. A stream of objects may have a source of numbers. */
    private Object[] objects;
    private int[] ints;
    private long[] longs;
    private double[] doubles;
    private int count;

    private SundaBatches(SundaRun run, SundaChain chain, int length) {
        this.run = run;
        this.chain = chain;
        this.length = length;
        switch (run.kind.element) {
            case SundaSource.INT -> ints = new int[length];
            case SundaSource.LONG -> longs = new long[length];
            case SundaSource.DOUBLE -> doubles = new double[length];
            default -> objects = new Object[length];
        }
    }

    /** What kernels are to read for such a source, or null if none of it could run in one. */
    static SundaSource kindFor(Spliterator<?> source, char element) {
        if (source instanceof Streams.ConcatSpliterator<?, ?> both) {
            SundaSource first = kindFor(both.aSpliterator, element);
            SundaSource second = kindFor(both.bSpliterator, element);
            return first == second ? first : SundaSource.ofArrays(element);
        }
        SundaSource kind = SundaSource.of(source);
        if (kind != null) {
            return kind.element != element ? null : kind.isRange() ? kind : SundaSource.ofArrays(element);
        }
        return runsNoProgram(source) || SundaShape.of(source).splitsIntoArrays ? SundaSource.ofArrays(element) : null;
    }

    private static boolean runsNoProgram(Spliterator<?> source) {
        if (source instanceof StreamSpliterators.SliceSpliterator<?, ?> slice) {
            return runsNoProgram(slice.s);
        }
        return SundaShape.of(source).runsNoProgram || SundaSource.of(source) != null;
    }

    /** Runs all of a part that kernels cannot read where it lies. */
    @Hidden
    @SuppressWarnings("unchecked")
    static void run(SundaRun run, Spliterator<Object> part, boolean hasGivenArrays, SundaChain chain) {
        if (part instanceof Streams.ConcatSpliterator<?, ?> both) {
            if (both.beforeSplit) {
                new SundaLeaf(run, (Spliterator<Object>) both.aSpliterator, false).run(chain);
            }
            new SundaLeaf(run, (Spliterator<Object>) both.bSpliterator, false).run(chain);
        } else if ((hasGivenArrays || runsNoProgram(part)) && !run.kind.isRange()) {
            // A program that has borne with the JDK's batches so far can take the rest in batches too.
            gather(run, part, chain);
        } else {
            part.forEachRemaining(chain.inJava);
        }
    }

    @Hidden
    private static void gather(SundaRun run, Spliterator<Object> part, SundaChain chain) {
        // Asking for the size also makes it note the state of its collection.
        int length = (int) Math.max(LEAST_LENGTH, Math.min(part.estimateSize(), MAX_LENGTH));
        Spliterator<Object> witness = SundaShape.of(part).noticesChanges ? SundaCopies.of(part) : null;
        SundaBatches batches = new SundaBatches(run, chain, length);
        try {
            part.forEachRemaining(batches);
        } finally {
            // If the source throws, Java has run its elements so far.
            batches.flush();
        }
        if (witness != null) {
            lookForChanges(witness, new SundaBatches(run, null, 2));
        }
    }

    /** The last batch ran after the collection had looked for changes. This copy of its part has not started, and looks again. */
    @Hidden
    private static void lookForChanges(Spliterator<Object> witness, SundaBatches dropping) {
        Spliterator<Object> spare = SundaCopies.of(witness);
        if (!witness.tryAdvance(dropping)) {
            // A map that has been emptied looks only at the end of a traversal.
            spare.forEachRemaining(dropping);
        }
    }

    @Hidden
    @SuppressWarnings("unchecked")
    private void flush() {
        int end = count;
        count = 0;
        if (end == 0 || chain == null) {
            return;
        }
        Spliterator<?> batch = switch (run.kind.element) {
            case SundaSource.INT -> Spliterators.spliterator(ints, 0, end, 0);
            case SundaSource.LONG -> Spliterators.spliterator(longs, 0, end, 0);
            case SundaSource.DOUBLE -> Spliterators.spliterator(doubles, 0, end, 0);
            default -> Spliterators.spliterator(objects, 0, end, 0);
        };
        new SundaLeaf(run, (Spliterator<Object>) batch, false).run(chain);
    }

    @Hidden
    @Override
    public void accept(Object value) {
        objects[count++] = value;
        if (count == length) {
            flush();
        }
    }

    @Hidden
    @Override
    public void accept(int value) {
        if (objects != null) {
            accept((Object) value);
            return;
        }
        ints[count++] = value;
        if (count == length) {
            flush();
        }
    }

    @Hidden
    @Override
    public void accept(long value) {
        if (objects != null) {
            accept((Object) value);
            return;
        }
        longs[count++] = value;
        if (count == length) {
            flush();
        }
    }

    @Hidden
    @Override
    public void accept(double value) {
        if (objects != null) {
            accept((Object) value);
            return;
        }
        doubles[count++] = value;
        if (count == length) {
            flush();
        }
    }
}
