package java.util.stream;

import java.util.ArrayList;
import java.util.List;
import java.util.Spliterator;
import java.util.concurrent.ConcurrentHashMap;
import jdk.internal.misc.Unsafe;

/** All pipelines with the same kind of source, the same stages and the same functions. */
final class SundaSite {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long PREVIOUS = UNSAFE.objectFieldOffset(AbstractPipeline.class, "previousStage");
    private static final long DEPTH = UNSAFE.objectFieldOffset(AbstractPipeline.class, "depth");
    private static final boolean REPORTS = reports();
    private static final ConcurrentHashMap<Long, SundaSite> SITES = new ConcurrentHashMap<>();
    private static final int MAX_SITES = 10_000;
    /** One in this many small streams is timed, in case its elements have become slow. */
    private static final int SAMPLE = 256;

    /** The agent's side. It starts with the longs {@code least_size}, {@code elements}, {@code whole_above} and {@code grain}. */
    private final long address;
    /** Racy, since any rate of sampling will do. */
    private int unwatched;

    private SundaSite(long address) {
        this.address = address;
    }

    private static native boolean reports();

    private static native long open(long chain, Object[] functions, String refusal);

    /** Gives the source to evaluate. The terminal operation is null for {@code toArray}. */
    static Spliterator<Object> watch(AbstractPipeline<?, ?, ?> last, TerminalOp<?, ?> terminal, Spliterator<Object> source) {
        SundaSource kind = SundaSource.of(source);
        String refusal = refusal(last, terminal, kind);
        SundaSite site = refusal == null || REPORTS ? find(last, terminal, source, refusal) : null;
        if (site == null) {
            return source;
        }
        // Asking an unknown source for its size could show.
        long size = kind != null || source.getClass().getClassLoader() == null ? source.getExactSizeIfKnown() : 0;
        if (refusal == null && (size >= UNSAFE.getLong(site.address) || ++site.unwatched % SAMPLE == 0)) {
            if (searches(terminal)) {
                return SundaSearch.of(new SundaLeaf(site.address, kind, source, size, false));
            }
            boolean isWhole = size > UNSAFE.getLong(site.address + 2 * Long.BYTES) && !SundaLeaf.isOnVirtualThread();
            return new SundaLeaf(site.address, kind, source, size, isWhole);
        }
        if (REPORTS && size > 0) {
            UNSAFE.getAndAddLong(null, site.address + Long.BYTES, size);
        }
        return source;
    }

    static long grain(long address) {
        return UNSAFE.getLong(address + 3 * Long.BYTES);
    }

    private static String refusal(AbstractPipeline<?, ?, ?> last, TerminalOp<?, ?> terminal, SundaSource kind) {
        if (StreamOpFlag.SHORT_CIRCUIT.isKnown(last.getStreamAndOpFlags()) != searches(terminal)) {
            return "it may stop early, as limit and takeWhile do";
        }
        if (terminal instanceof ForEachOps.ForEachOp) {
            if ((terminal.getOpFlags() & StreamOpFlag.NOT_ORDERED) == 0) {
                return "forEachOrdered runs one element after another";
            }
        } else if (terminal != null && !SundaShape.of(terminal).isReduction && !searches(terminal)) {
            return "Sunda does not know its terminal operation";
        }
        return kind == null ? "its source is not a range, an array or one of the JDK's lists over an array" : null;
    }

    private static boolean searches(TerminalOp<?, ?> terminal) {
        return terminal != null && SundaShape.of(terminal).isSearch;
    }

    private static SundaSite find(Object last, Object terminal, Object source, String refusal) {
        long chain = 0;
        long key = SundaShape.mix(SundaShape.of(source).id, refusal == null ? 0 : refusal.hashCode());
        for (Object part = terminal != null ? terminal : stage(last); part != null; part = before(part, terminal, last)) {
            SundaShape shape = SundaShape.of(part);
            key = SundaShape.mix(key, shape.id + (shape.identityClass(part) << 32));
            chain = shape.mixFunctions(chain, part, 0);
        }
        key = SundaShape.mix(key, chain);
        SundaSite site = SITES.get(key);
        if (site != null || SITES.size() >= MAX_SITES) {
            return site;
        }
        List<Object> functions = new ArrayList<>();
        for (Object part = terminal != null ? terminal : stage(last); part != null; part = before(part, terminal, last)) {
            SundaShape.of(part).addFunctions(part, functions);
        }
        long address = open(chain, functions.toArray(), refusal);
        if (address != 0) {
            SITES.putIfAbsent(key, new SundaSite(address));
        }
        return SITES.get(key);
    }

    private static Object before(Object part, Object terminal, Object last) {
        return stage(part == terminal ? last : UNSAFE.getReference(part, PREVIOUS));
    }

    /** Null for the head, and for a stateful stage, whose result is the source of what follows. */
    private static Object stage(Object pipeline) {
        return UNSAFE.getInt(pipeline, DEPTH) > 0 ? pipeline : null;
    }
}
