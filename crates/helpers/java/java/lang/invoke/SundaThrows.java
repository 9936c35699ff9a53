package java.lang.invoke;

import java.lang.module.ModuleDescriptor;
import jdk.internal.access.SharedSecrets;
import jdk.internal.loader.ClassLoaders;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Hidden;

/** Throws what a bytecode throws, in the JVM's own words. */
final class SundaThrows {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long BACKTRACE = UNSAFE.objectFieldOffset(Throwable.class, "backtrace");
    private static final long REDEFINITIONS = UNSAFE.objectFieldOffset(Class.class, "classRedefinedCount");
    private static final int MAX_VERSION = 0xFFFE;
    private static final long LOADER_NAME = UNSAFE.objectFieldOffset(ClassLoader.class, "nameAndId");

    private SundaThrows() {}

    @Hidden
    static void divideByZero() {
        throw new ArithmeticException("/ by zero");
    }

    @Hidden
    static void outOfBounds(int index, int length) {
        throw new ArrayIndexOutOfBoundsException("Index " + index + " out of bounds for length " + length);
    }

    @Hidden
    static void store(Object[] array, int index, Object value) {
        array[index] = value;
    }

    /** The method is given by its number in its class, which is null if the JVM would give no message. */
    @Hidden
    static void nullPointer(Class<?> holder, int method, int bci) {
        throw new NullPointerException(holder == null ? null : explainNull(holder, method, bci));
    }

    /**
     * Each redefinition of a class is a new version, and the count is no lower, since a superclass's add to it. The first version
     * is 0, except in a class from a CDS archive, where it is about the number of strings among its constants.
     */
    private static String explainNull(Class<?> holder, int method, int bci) {
        int versions = Math.min(UNSAFE.getInt(holder, REDEFINITIONS), MAX_VERSION);
        int last = Math.min(SharedSecrets.getJavaLangAccess().getConstantPool(holder).getSize() + versions, MAX_VERSION);
        for (int first = 0; first <= last; first += versions + 1) {
            for (int version = Math.min(first + versions, MAX_VERSION); version >= first; version--) {
                String message = explainNull(holder, version, method, bci);
                if (message != null) {
                    return message;
                }
            }
        }
        return null;
    }

    /** Has the JVM explain an exception that seems to come from that bytecode. It does not for a hidden frame. */
    private static String explainNull(Class<?> holder, int version, int method, int bci) {
        NullPointerException scratch = new NullPointerException();
        if (!(UNSAFE.getReference(scratch, BACKTRACE) instanceof Object[] backtrace)) {
            return null;
        }
        if (backtrace[0] instanceof long[] frames) {
            frames[0] = (long) version << 32 | (long) bci << 16 | method;
            ((Object[]) backtrace[1])[0] = holder;
        } else {
            ((short[]) backtrace[0])[0] = (short) method;
            ((int[]) backtrace[1])[0] = bci << 16 | version;
            ((Object[]) backtrace[2])[0] = holder;
        }
        return scratch.getMessage();
    }

    @Hidden
    static void failCast(Object object, Class<?> to) {
        Class<?> from = object.getClass();
        String joint = from.getModule() == to.getModule() ? " and " : " is in " + home(from) + "; ";
        String verb = from.getModule() == to.getModule() ? " are in " : " is in ";
        throw new ClassCastException("class " + from.getName() + " cannot be cast to class " + to.getName()
            + " (" + from.getName() + joint + to.getName() + verb + home(to) + ")");
    }

    private static String home(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        ModuleDescriptor module = type.getModule().getDescriptor();
        boolean isJdk = loader == null || loader == ClassLoaders.platformClassLoader();
        String name = module == null ? "unnamed module" : "module " + (isJdk ? module.name() : module.toNameAndVersion());
        return name + " of loader " + (loader == null ? "'bootstrap'" : UNSAFE.getReference(loader, LOADER_NAME));
    }

    /** For a self-test: the JVM's own exception for a null array, from a method with a handler. */
    static <T extends Exception> String sampleNull(int[] array) throws T {
        try {
            return Integer.toString(array.length);
        } catch (NullPointerException thrown) {
            return thrown.getMessage();
        }
    }
}
