package java.lang.invoke;

import java.util.Map;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;

/** Who might read an array without any synchronization while this thread's loop fills it, as one that draws it may. */
final class SundaOnlookers {
    private SundaOnlookers() {}

    /** Whether the program has another thread, or one of these shutdown hooks. */
    private static boolean exist(Map<?, ?> hooks) {
        ThreadGroup system = Thread.currentThread().getThreadGroup();
        while (system.getParent() != null) {
            system = system.getParent();
        }
        Thread[] threads = new Thread[system.activeCount() + 1];
        int count = system.enumerate(threads);
        for (int index = 0; index < count; index++) {
            if (isPrograms(threads[index], system)) {
                return true;
            }
        }
        return hooks == null || !hooks.isEmpty();
    }

    private static boolean isPrograms(Thread thread, ThreadGroup system) {
        if (thread instanceof ForkJoinWorkerThread worker && worker.getPool() == ForkJoinPool.commonPool()) {
            return false;
        }
        return thread != Thread.currentThread() && thread.getThreadGroup() != system
            && !(thread instanceof jdk.internal.misc.InnocuousThread) && !thread.getName().equals("DestroyJavaVM");
    }
}
