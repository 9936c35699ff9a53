package java.util.stream;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import jdk.internal.misc.Unsafe;

/** Shallow copies of the JDK's spliterators, sinks and lambdas, none of which can be cloned. */
final class SundaCopies extends ClassValue<Field[]> {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final SundaCopies FIELDS = new SundaCopies();

    private SundaCopies() {}

    /** The instance fields of its class, and then the inherited ones. */
    static Field[] fieldsOf(Object object) {
        return FIELDS.get(object.getClass());
    }

    @Override
    protected Field[] computeValue(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        for (Class<?> holder = type; holder != null; holder = holder.getSuperclass()) {
            for (Field field : holder.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers())) {
                    fields.add(field);
                }
            }
        }
        return fields.toArray(new Field[0]);
    }

    @SuppressWarnings("unchecked")
    static <T> T of(T original) {
        try {
            Object copy = UNSAFE.allocateInstance(original.getClass());
            for (Field field : fieldsOf(original)) {
                copyField(original, copy, field.getType(), UNSAFE.objectFieldOffset(field));
            }
            return (T) copy;
        } catch (InstantiationException impossible) {
            throw new InternalError(impossible);
        }
    }

    private static void copyField(Object from, Object to, Class<?> type, long offset) {
        if (!type.isPrimitive()) {
            UNSAFE.putReference(to, offset, UNSAFE.getReference(from, offset));
        } else if (type == long.class || type == double.class) {
            UNSAFE.putLong(to, offset, UNSAFE.getLong(from, offset));
        } else if (type == int.class || type == float.class) {
            UNSAFE.putInt(to, offset, UNSAFE.getInt(from, offset));
        } else if (type == short.class || type == char.class) {
            UNSAFE.putShort(to, offset, UNSAFE.getShort(from, offset));
        } else {
            UNSAFE.putByte(to, offset, UNSAFE.getByte(from, offset));
        }
    }

    /** A copy in which each field that held {@code old} holds {@code replacement}. */
    static <T> T with(T original, Object old, Object replacement) {
        T copy = of(original);
        for (Field field : fieldsOf(copy)) {
            long offset = UNSAFE.objectFieldOffset(field);
            if (!field.getType().isPrimitive() && UNSAFE.getReference(copy, offset) == old) {
                UNSAFE.putReference(copy, offset, replacement);
            }
        }
        return copy;
    }
}
