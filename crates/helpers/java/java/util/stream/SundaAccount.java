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
final class SundaAccount {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final boolean REPORTS = SundaClock.REPORTS;
    private static final ConcurrentHashMap<Long, Entry> ACCOUNTS = new ConcurrentHashMap<>();
    private static final ReferenceQueue<SundaAccount> GONE = new ReferenceQueue<>();
    /** Accounts whose streams are too small to watch, by a hash that is quicker than their key. */
    private static final SundaAccount[] SMALL = new SundaAccount[64];
    private static final int MAX_ACCOUNTS = 10_000;

    // Where the agent's side has its longs. The agent does not compile unless these are right.
    private static final long LEAST_SIZE = 0;
    private static final long ELEMENTS = 8;
    private static final long WHOLE_ABOVE = 16;
    private static final long PART_MULTIPLE = 24;
    private static final long NANOS = 32;
    private static final long UNWATCHED = 40;
    private static final long TINY_SIZE = 48;

    // Why no leaf of a stream is offered to the agent, which has the words for each.
    private static final int ACCEPTED = 0;
    private static final int STOPS_EARLY = 1;
    private static final int FOR_EACH_ORDERED = 2;
    private static final int UNKNOWN_TERMINAL = 3;
    private static final int UNKNOWN_SOURCE = 4;
    private static final int AFTER_STATEFUL_STAGE = 5;

    /** The agent's side. */
    final long address;
    private final SundaSampler sampler = new SundaSampler();
    /** Whether its functions capture none, so that their classes tell it from others. */
    private final boolean isPlain;
    /** How many elements its last stream of unknown size had. */
    long usualSize = 1 << 16;
    private long glance;
    private Class<?> sourceType;

    private SundaAccount(long address, boolean isPlain) {
        this.address = address;
        this.isPlain = isPlain;
    }

    private static native long open(long chain, Object[] functions, int refusal);

    private static native void close(long address);

    /** Gives what to evaluate, or null for the source as it is. See {@link SundaHook#watch} for {@code terminal}. */
    static SundaHook.Watched watch(AbstractPipeline<?, ?, ?> last, Object terminal, Spliterator<Object> source, SundaClock clock) {
        SundaShape end = terminal == null ? null : SundaShape.of(terminal);
        long glance = end == null ? 0 : end.glance(0, terminal);
        for (Object part = stage(last); part != null; part = before(part, terminal, last)) {
            glance = SundaShape.of(part).glance(glance, part);
        }
        SundaAccount small = SMALL[(int) glance & SMALL.length - 1];
        boolean passes = small != null && small.glance == glance && small.sourceType == source.getClass() && small.letsPass(source);
        return passes ? null : lookUp(last, terminal, end, source, glance, clock);
    }

    /**
     * Whether a stream needs no {@link #lookUp}, since it is too small to watch and no sample is due. HotSpot takes some 80 ms
     * to optimize that method if it is called for every stream.
     */
    private boolean letsPass(Spliterator<Object> source) {
        long size = source.estimateSize();
        if (isTiny(size)) {
            return !SundaSampler.isTurnToAsk();
        }
        boolean passes = size < UNSAFE.getLong(address + LEAST_SIZE) && !sampler.isDue() && source.hasCharacteristics(Spliterator.SIZED);
        if (passes) {
            UNSAFE.getAndAddLong(null, address + UNWATCHED, size);
        }
        Reference.reachabilityFence(this);
        return passes;
    }

    private boolean isTiny(long size) {
        boolean isTiny = size < UNSAFE.getLong(address + TINY_SIZE) && size < UNSAFE.getLong(address + LEAST_SIZE);
        Reference.reachabilityFence(this);
        return isTiny;
    }

    private static SundaHook.Watched lookUp(AbstractPipeline<?, ?, ?> last, Object terminal, SundaShape end,
            Spliterator<Object> source, long glance, SundaClock clock) {
        char element = SundaSource.elementOf(last);
        SundaSource kind = SundaSource.of(source);
        boolean hasIndex = kind != null && kind.element == element && source.hasCharacteristics(Spliterator.SIZED);
        kind = hasIndex ? kind : SundaBatches.kindFor(source, element);
        int ending = ending(terminal, end);
        int refusal = refusal(last, terminal, end, ending, kind);
        long start = refusal == ACCEPTED ? kind.id + ending : SundaShape.mix(SundaShape.of(source).id, refusal);
        SundaAccount account = refusal == ACCEPTED || REPORTS ? find(start, last, terminal, end, refusal) : null;
        if (account == null) {
            return null;
        } else if (clock != null) {
            clock.account = account;
        }
        // Asking a source of the program's for its size could show.
        boolean mayAsk = source.getClass().getClassLoader() == null;
        long exactSize = mayAsk ? source.getExactSizeIfKnown() : -1;
        long size = exactSize < 0 ? account.usualSize : exactSize;
        long leastSize = UNSAFE.getLong(account.address + LEAST_SIZE);
        boolean isSample = refusal == ACCEPTED && size < leastSize && leastSize != Long.MAX_VALUE && account.sampler.takeTurn();
        boolean isForAgent = isSample ? account.sampler.isForAgent() : refusal == ACCEPTED && size >= leastSize;
        if (isForAgent && SundaLeaf.mayEnter(account)) {
            boolean isWhole = ending == SundaRun.TERMINAL && hasIndex && size > UNSAFE.getLong(account.address + WHOLE_ABOVE)
                    && !SundaLeaf.isOnVirtualThread();
            SundaLeaf leaf = new SundaLeaf(new SundaRun(account, last, ending, kind, hasIndex, size, exactSize >= 0), source, isWhole);
            boolean isTyped = ending == SundaRun.SEARCH || ending == SundaRun.STATEFUL_STAGE;
            return new SundaHook.Watched(isTyped ? SundaTyped.of(leaf) : leaf, clock, null, 0);
        }
        if (REPORTS && exactSize > 0) {
            account.count(exactSize);
        }
        if (refusal == ACCEPTED && !account.isTiny(size)) {
            UNSAFE.getAndAddLong(null, account.address + UNWATCHED, size);
        }
        if (!REPORTS && mayAsk && account.isPlain && SMALL[(int) glance & SMALL.length - 1] != account) {
            account.glance = glance;
            account.sourceType = source.getClass();
            SMALL[(int) glance & SMALL.length - 1] = account;
        }
        Reference.reachabilityFence(account);
        return isSample ? new SundaHook.Watched(source, clock, account, size) : null;
    }

    /** A stream that the agent has not seen has taken so long. */
    void noteSample(long size, long nanos) {
        long before = UNSAFE.getLong(address + TINY_SIZE);
        // One that is a little larger than a tiny one is tiny too.
        UNSAFE.putLong(address + TINY_SIZE, sampler.note(nanos) ? Math.max(before, size + size / 2 + 1) : Math.min(before, size));
        Reference.reachabilityFence(this);
    }

    /** For elements that the agent does not see. */
    void count(long elements) {
        UNSAFE.getAndAddLong(null, address + ELEMENTS, elements);
        Reference.reachabilityFence(this);
    }

    void addTime(long nanos) {
        UNSAFE.getAndAddLong(null, address + NANOS, nanos);
        Reference.reachabilityFence(this);
    }

    /** Leaves should have a multiple of so many elements. With zero they are the JDK's own. */
    long partMultiple() {
        long multiple = UNSAFE.getLong(address + PART_MULTIPLE);
        Reference.reachabilityFence(this);
        return multiple;
    }

    private static int ending(Object terminal, SundaShape end) {
        if (terminal instanceof AbstractPipeline) {
            return SundaRun.STATEFUL_STAGE;
        } else if (terminal instanceof ForEachOps.ForEachOp<?> forEach && (forEach.getOpFlags() & StreamOpFlag.NOT_ORDERED) == 0) {
            return SundaRun.FOR_EACH_ORDERED;
        }
        return end != null && end.isSearch ? SundaRun.SEARCH : SundaRun.TERMINAL;
    }

    private static int refusal(AbstractPipeline<?, ?, ?> last, Object terminal, SundaShape end, int ending, SundaSource kind) {
        if (StreamOpFlag.SHORT_CIRCUIT.isKnown(last.getStreamAndOpFlags()) != (ending == SundaRun.SEARCH)) {
            return STOPS_EARLY;
        } else if (ending == SundaRun.FOR_EACH_ORDERED && SundaRun.countSinks(last, true) == 0) {
            return FOR_EACH_ORDERED;
        } else if (ending == SundaRun.TERMINAL && end != null && !end.isReduction && !(terminal instanceof ForEachOps.ForEachOp)) {
            return UNKNOWN_TERMINAL;
        } else if (kind != null) {
            return ACCEPTED;
        }
        return SundaStages.followStatefulStage(last) ? AFTER_STATEFUL_STAGE : UNKNOWN_SOURCE;
    }

    /** The key starts as that of the source. {@code end} is the shape of the terminal operation. */
    private static SundaAccount find(long key, Object last, Object terminal, SundaShape end, int refusal) {
        long chain = 0;
        for (Object part = terminal != null ? terminal : stage(last); part != null; part = before(part, terminal, last)) {
            SundaShape shape = part == terminal ? end : SundaShape.of(part);
            key = SundaShape.mix(key, shape.id + (shape.identityClass(part) << 32));
            chain = shape.mixFunctions(chain, part, 0);
        }
        key = SundaShape.mix(key, chain);
        Entry entry = ACCOUNTS.get(key);
        return entry != null ? entry.get() : add(key, chain, last, terminal, refusal);
    }

    private static SundaAccount add(long key, long chain, Object last, Object terminal, int refusal) {
        while (GONE.poll() instanceof Entry gone) {
            ACCOUNTS.remove(gone.key, gone);
            close(gone.address);
        }
        if (ACCOUNTS.size() >= MAX_ACCOUNTS) {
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
        SundaAccount account = new SundaAccount(open(chain, functions.toArray(), refusal), isPlain);
        Entry earlier = account.address == 0 ? null : ACCOUNTS.putIfAbsent(key, new Entry(account, key));
        if (account.address == 0 || earlier != null) {
            close(account.address);
            return earlier == null ? null : earlier.get();
        }
        newest.accounts.add(account);
        return account;
    }

    private static final class Entry extends WeakReference<SundaAccount> {
        final long key;
        final long address;

        Entry(SundaAccount account, long key) {
            super(account, GONE);
            this.key = key;
            address = account.address;
        }
    }

    private static Object before(Object part, Object terminal, Object last) {
        return stage(part == terminal ? last : SundaStages.previous(part));
    }

    /** Null for the head, and for a stateful stage, whose result is the source of what follows. */
    private static Object stage(Object pipeline) {
        return SundaStages.isStateless(pipeline) ? pipeline : null;
    }
}
