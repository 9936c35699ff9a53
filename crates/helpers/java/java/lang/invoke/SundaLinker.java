package java.lang.invoke;

import java.util.concurrent.ConcurrentHashMap;
import jdk.internal.vm.annotation.Hidden;

/**
 * The calls that the interpreter cannot make through JNI: {@code invokedynamic}, signature-polymorphic methods, and
 * methods that ask who called them. Each is linked with the rights of the interpreted class.
 */
final class SundaLinker {
    /** A class holds its own linked calls, so that they die with it. */
    private static final ClassValue<ConcurrentHashMap<Long, SundaLinker>> CALLS = new ClassValue<>() {
        @Override
        protected ConcurrentHashMap<Long, SundaLinker> computeValue(Class<?> caller) {
            return new ConcurrentHashMap<>();
        }
    };

    /** A continuation calls it directly. */
    private final MethodHandle target;
    private final MethodType type;
    /** Made at the first call, since the JVM spins several classes for it. */
    private volatile MethodHandle spreader;

    private SundaLinker(MethodHandle target) {
        this.target = target;
        type = target.type();
    }

    static SundaLinker find(Class<?> caller, long key) {
        return CALLS.get(caller).get(key);
    }

    static SundaLinker remember(Class<?> caller, long key, MethodHandle target) {
        CALLS.get(caller).putIfAbsent(key, new SundaLinker(target));
        return find(caller, key);
    }

    /** What a class's resolved references hold for a call site that the JVM has linked. Null for any other. */
    static MethodHandle target(Object references, int index) {
        boolean isThere = references instanceof Object[] all && index < all.length;
        return isThere && ((Object[]) references)[index] instanceof MethodHandle target ? target : null;
    }

    /** What a constant handle gives, or null. To invoke it would make the JVM spin classes, for tens of milliseconds. */
    static Object constant(MethodHandle target) {
        return target instanceof BoundMethodHandle bound ? bound.arg(bound.fieldCount() - 1) : null;
    }

    /** For the call site of a lambda: its class if it captures anything, and otherwise its only instance. */
    Object lambda() {
        if (type.parameterCount() == 0) {
            return constant(target);
        }
        return target instanceof DirectMethodHandle.Constructor constructor ? constructor.instanceClass : null;
    }

    static boolean isCallerSensitive(java.lang.reflect.Method method) {
        return new MemberName(method).isCallerSensitive();
    }

    @Hidden
    static MethodType type(Class<?> caller, String descriptor) {
        try {
            return MethodType.fromDescriptor(descriptor, caller.getClassLoader());
        } catch (TypeNotPresentException missing) {
            throw (Error) new NoClassDefFoundError(missing.typeName().replace('.', '/')).initCause(missing.getCause());
        }
    }

    @Hidden
    static MethodHandle handle(Class<?> caller, int kind, Class<?> holder, String name, String descriptor) {
        Object type = descriptor.startsWith("(") ? type(caller, descriptor) : type(caller, "()" + descriptor).returnType();
        return MethodHandleNatives.linkMethodHandleConstant(caller, kind, holder, name, type);
    }

    @Hidden
    static MethodHandle callSite(Class<?> caller, MethodHandle bootstrap, String name, String descriptor, Object[] args) {
        return CallSite.makeSite(bootstrap, name, type(caller, descriptor), args, caller).dynamicInvoker();
    }

    /** Takes each primitive argument from {@code bits}, and leaves a primitive result in its first element. */
    @Hidden
    Object call(long[] bits, Object[] args) throws Throwable {
        for (int k = 0; k < args.length; k++) {
            if (type.parameterType(k).isPrimitive()) {
                args[k] = box(type.parameterType(k).descriptorString().charAt(0), bits[k]);
            }
        }
        if (spreader == null) {
            spreader = target.asFixedArity().asType(type.generic()).asSpreader(Object[].class, type.parameterCount());
        }
        Object result = (Object) spreader.invokeExact(args);
        if (type.returnType().isPrimitive() && result != null) {
            bits[0] = unbox(result);
        }
        return result;
    }

    static Object box(char letter, long bits) {
        return switch (letter) {
            case 'Z' -> Boolean.valueOf((bits & 1) != 0);
            case 'B' -> Byte.valueOf((byte) bits);
            case 'C' -> Character.valueOf((char) bits);
            case 'S' -> Short.valueOf((short) bits);
            case 'I' -> Integer.valueOf((int) bits);
            case 'F' -> Float.valueOf(Float.intBitsToFloat((int) bits));
            case 'D' -> Double.valueOf(Double.longBitsToDouble(bits));
            default -> Long.valueOf(bits);
        };
    }

    private static long unbox(Object box) {
        if (box instanceof Boolean value) {
            return value ? 1 : 0;
        } else if (box instanceof Character value) {
            return value;
        } else if (box instanceof Float value) {
            return Float.floatToRawIntBits(value);
        }
        return box instanceof Double value ? Double.doubleToRawLongBits(value) : ((Number) box).longValue();
    }
}
