package java.util.stream;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Spliterator;
import java.util.concurrent.ConcurrentHashMap;
import jdk.internal.misc.Unsafe;

/**
 * All pipelines with the same kind of source, the same stages and the same functions. The newest of their classes keeps
 * it alive, and the agent's side is closed once it has gone.
 */
final class SundaSite {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long PREVIOUS = UNSAFE.objectFieldOffset(AbstractPipeline.class, "previousStage");
    private static final long DEPTH = UNSAFE.objectFieldOffset(AbstractPipeline.class, "depth");
    private static final boolean REPORTS = SundaClock.REPORTS;
    private static final ConcurrentHashMap<Long, Entry> SITES = new ConcurrentHashMap<>();
    private static final ReferenceQueue<SundaSite> GONE = new ReferenceQueue<>();
    /** Sites whose streams are too small to watch, by a hash that is quicker than their key. */
    private static final SundaSite[] SMALL = new SundaSite[64];
    private static final int MAX_SITES = 10_000;
    /** A small stream is timed so often, in case its elements have become slow. One in so many is looked up for that. */
    private static final int SAMPLE = 64;
    private static final long SAMPLE_NANOS = 20_000_000;

    /** The agent's side. It starts with the longs {@code least_size, elements, whole_above, grain, nanos}. */
    final long address;
    /** Racy, since any rate of sampling will do. */
    private int unwatched;
    private long sampledAt;
    /** Whether its functions capture none, so that their classes tell it from others. */
    private final boolean isPlain;
    private long glance;
    private Class<?> sourceType;

    private SundaSite(long address, boolean isPlain) {
        this.address = address;
        this.isPlain = isPlain;
    }

    private static native long open(long chain, Object[] functions, String refusal);

    private static native void close(long address);

    /** Gives the source to evaluate. The terminal operation is null for {@code toArray}. */
    static Spliterator<Object> watch(AbstractPipeline<?, ?, ?> last, TerminalOp<?, ?> terminal, Spliterator<Object> source,
            SundaClock clock) {
        SundaShape end = terminal == null ? null : SundaShape.of(terminal);
        long glance = end == null ? 0 : end.glance(0, terminal);
        for (Object part = stage(last); part != null; part = before(part, terminal, last)) {
            glance = SundaShape.of(part).glance(glance, part);
        }
        SundaSite small = SMALL[(int) glance & SMALL.length - 1];
        boolean isSmall = small != null && small.glance == glance && small.sourceType == source.getClass()
                && source.estimateSize() < UNSAFE.getLong(small.address) && ++small.unwatched % SAMPLE != 0;
        Reference.reachabilityFence(small);
        return isSmall ? source : lookUp(last, terminal, end, source, glance, clock);
    }

    private static Spliterator<Object> lookUp(AbstractPipeline<?, ?, ?> last, TerminalOp<?, ?> terminal, SundaShape end,
            Spliterator<Object> source, long glance, SundaClock clock) {
        SundaSource kind = SundaSource.of(source);
        String refusal = refusal(last, terminal, end, kind);
        long start = refusal == null ? kind.id : SundaShape.mix(SundaShape.of(source).id, refusal.hashCode());
        SundaSite site = refusal == null || REPORTS ? find(start, last, terminal, end, refusal) : null;
        if (site == null) {
            return source;
        } else if (clock != null) {
            clock.site = site;
        }
        // Asking an unknown source for its size could show.
        long size = kind != null || source.getClass().getClassLoader() == null ? source.getExactSizeIfKnown() : 0;
        if (refusal == null && (size >= UNSAFE.getLong(site.address) || site.isSampled()) && SundaLeaf.mayEnter(site)) {
            if (end != null && end.isSearch) {
                return SundaSearch.of(new SundaLeaf(site, kind, source, size, false));
            }
            boolean isWhole = size > UNSAFE.getLong(site.address + 2 * Long.BYTES) && !SundaLeaf.isOnVirtualThread();
            return new SundaLeaf(site, kind, source, size, isWhole);
        }
        if (REPORTS && size > 0) {
            site.count(size);
        } else if (!REPORTS && site.isPlain) {
            site.glance = glance;
            site.sourceType = source.getClass();
            SMALL[(int) glance & SMALL.length - 1] = site;
        }
        Reference.reachabilityFence(site);
        return source;
    }

    private boolean isSampled() {
        if (Math.abs(System.nanoTime() - sampledAt) < SAMPLE_NANOS) {
            return false;
        }
        sampledAt = System.nanoTime();
        return true;
    }

    /** For elements that the agent does not see. */
    void count(long elements) {
        UNSAFE.getAndAddLong(null, address + Long.BYTES, elements);
        Reference.reachabilityFence(this);
    }

    long grain() {
        long grain = UNSAFE.getLong(address + 3 * Long.BYTES);
        Reference.reachabilityFence(this);
        return grain;
    }

    private static String refusal(AbstractPipeline<?, ?, ?> last, TerminalOp<?, ?> terminal, SundaShape end, SundaSource kind) {
        boolean searches = end != null && end.isSearch;
        if (StreamOpFlag.SHORT_CIRCUIT.isKnown(last.getStreamAndOpFlags()) != searches) {
            return "it may stop early, as limit and takeWhile do";
        }
        if (terminal instanceof ForEachOps.ForEachOp) {
            if ((terminal.getOpFlags() & StreamOpFlag.NOT_ORDERED) == 0) {
                return "forEachOrdered runs one element after another";
            }
        } else if (end != null && !end.isReduction && !searches) {
            return "Sunda does not know its terminal operation";
        }
        return kind == null ? "its source is not a range, an array or one of the JDK's lists over an array" : null;
    }

    /** The key starts as that of the source. {@code end} is the shape of the terminal operation. */
    private static SundaSite find(long key, Object last, Object terminal, SundaShape end, String refusal) {
        long chain = 0;
        for (Object part = terminal != null ? terminal : stage(last); part != null; part = before(part, terminal, last)) {
            SundaShape shape = part == terminal ? end : SundaShape.of(part);
            key = SundaShape.mix(key, shape.id + (shape.identityClass(part) << 32));
            chain = shape.mixFunctions(chain, part, 0);
        }
        key = SundaShape.mix(key, chain);
        Entry entry = SITES.get(key);
        return entry != null ? entry.get() : add(key, chain, last, terminal, refusal);
    }

    private static SundaSite add(long key, long chain, Object last, Object terminal, String refusal) {
        while (GONE.poll() instanceof Entry gone) {
            SITES.remove(gone.key, gone);
            close(gone.address);
        }
        if (SITES.size() >= MAX_SITES) {
            return null;
        }
        List<Object> functions = new ArrayList<>();
        SundaShape newest = SundaShape.of(last);
        for (Object part = terminal != null ? terminal : stage(last); part != null; part = before(part, terminal, last)) {
            SundaShape.of(part).addFunctions(part, functions);
            newest = SundaShape.of(part).newest(newest, part, 0);
        }
        boolean isPlain = true;
        for (Object function : functions) {
            isPlain &= SundaShape.of(function).mixFunctions(0, function, 1) == 0;
        }
        SundaSite site = new SundaSite(open(chain, functions.toArray(), refusal), isPlain);
        Entry earlier = site.address == 0 ? null : SITES.putIfAbsent(key, new Entry(site, key));
        if (site.address == 0 || earlier != null) {
            close(site.address);
            return earlier == null ? null : earlier.get();
        }
        newest.sites.add(site);
        return site;
    }

    private static final class Entry extends WeakReference<SundaSite> {
        final long key;
        final long address;

        Entry(SundaSite site, long key) {
            super(site, GONE);
            this.key = key;
            address = site.address;
        }
    }

    private static Object before(Object part, Object terminal, Object last) {
        return stage(part == terminal ? last : UNSAFE.getReference(part, PREVIOUS));
    }

    /** Null for the head, and for a stateful stage, whose result is the source of what follows. */
    private static Object stage(Object pipeline) {
        return UNSAFE.getInt(pipeline, DEPTH) > 0 ? pipeline : null;
    }
}
