package java.lang.invoke;

import java.lang.reflect.Field;
import jdk.internal.access.SharedSecrets;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Hidden;

/** Defines the classes that hold a copy of part of an interpreted method, and gives them their constants. */
final class SundaContinuations {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();

    private SundaContinuations() {}

    /**
     * The class that is shown has the holder's name, and its frame stands in for the interpreted one. Any other has none.
     * Each field is named after its index in the constants, behind the prefix.
     */
    static Class<?> define(Class<?> holder, boolean isShown, byte[] bytes, String prefix, Object[] constants) {
        Class<?> type = isShown ? SundaStandIns.defineBeside(holder, bytes) : SharedSecrets.getJavaLangAccess().defineClass(
            null, SundaContinuations.class, "java.lang.invoke.SundaContinuation", bytes, null, true,
            MethodHandleNatives.Constants.HIDDEN_CLASS, null);
        UNSAFE.ensureClassInitialized(type);
        // No code of the class has run, so no compiler has taken these for constants yet.
        for (Field field : type.getDeclaredFields()) {
            Object constant = constants[Integer.parseInt(field.getName().substring(prefix.length()))];
            UNSAFE.putReferenceVolatile(UNSAFE.staticFieldBase(field), UNSAFE.staticFieldOffset(field), constant);
        }
        SundaStandIns.keep(holder, type);
        return type;
    }

    /** With {@code Object} for each reference and {@code int} for each small number. Verified code needs no casts. */
    static MethodHandle erase(MethodHandle handle) {
        MethodHandle fixed = handle.asFixedArity();
        return (fixed instanceof DirectMethodHandle ? fixed : fixed.rebind()).viewAsType(fixed.type().basicType(), false);
    }

    static MethodHandle holder() throws ReflectiveOperationException {
        MethodType type = MethodType.methodType(void.class, Object.class);
        return MethodHandles.Lookup.IMPL_LOOKUP.findStatic(SundaContinuations.class, "hold", type);
    }

    /** Enters the object's monitor through JNI, and stays in it. */
    @Hidden
    private static native void hold(Object object);
}
