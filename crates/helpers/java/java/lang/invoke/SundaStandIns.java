package java.lang.invoke;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.LongConsumer;
import jdk.internal.loader.BuiltinClassLoader;
import jdk.internal.vm.annotation.Hidden;

/**
 * Makes the classes whose frames stand for the interpreter's while it calls a method. Each has one method, at one line,
 * which is {@code void method(LongConsumer next, long call) { next.accept(call); }}.
 */
final class SundaStandIns implements LongConsumer {
    static final LongConsumer NEXT = new SundaStandIns();

    /** A class holds its own stand-ins, so that they die with it. */
    private static final ClassValue<Queue<Class<?>>> KEPT = new ClassValue<>() {
        @Override
        protected Queue<Class<?>> computeValue(Class<?> holder) {
            return new ConcurrentLinkedQueue<>();
        }
    };

    // The constant pool: first these texts, then the classes, the names and types, and the methods.
    private static final int NAME = 1, METHOD = 2, FILE = 3, DESCRIPTOR = 4, OBJECT = 5, INIT = 6, NO_ARGS = 7,
        CONSUMER = 8, ACCEPT = 9, ONE_LONG = 10, CODE = 11, LINES = 12, SOURCE = 13;
    private static final int THIS_CLASS = 14, OBJECT_CLASS = 15, CONSUMER_CLASS = 16, INIT_TYPE = 17, ACCEPT_TYPE = 18,
        INIT_METHOD = 19, ACCEPT_METHOD = 20, CONSTANTS = 21;

    /** aload_0; lload_1; invokeinterface accept; return. */
    private static final byte[] STATIC_CODE = {0x2A, 0x1F, (byte) 0xB9, 0, ACCEPT_METHOD, 3, 0, (byte) 0xB1};
    /** aload_0; invokespecial Object's constructor; and then the same, one local further on. */
    private static final byte[] CONSTRUCTOR_CODE =
        {0x2A, (byte) 0xB7, 0, INIT_METHOD, 0x2B, 0x20, (byte) 0xB9, 0, ACCEPT_METHOD, 3, 0, (byte) 0xB1};

    private SundaStandIns() {}

    @Hidden
    @Override
    public native void accept(long call);

    /** The file is null, and the line negative, if the class does not say. */
    static Class<?> define(Class<?> holder, String method, String file, int line) throws IOException {
        Class<?> standIn = defineBeside(holder, classFile(holder, method, file, line));
        keep(holder, standIn);
        return standIn;
    }

    /** The class has the holder's name, and uses only the JDK's. */
    static Class<?> defineBeside(Class<?> holder, byte[] bytes) {
        return new Loader(holder.getClassLoader()).define(holder, bytes);
    }

    static void keep(Class<?> holder, Class<?> standIn) {
        KEPT.get(holder).add(standIn);
    }

    private static byte[] classFile(Class<?> holder, String method, String file, int line) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(0xCAFEBABE);
        write(out, 0, 52, CONSTANTS);
        String[] texts = {holder.getName().replace('.', '/'), method, file == null ? "" : file,
            "(Ljava/util/function/LongConsumer;J)V", "java/lang/Object", "<init>", "()V",
            "java/util/function/LongConsumer", "accept", "(J)V", "Code", "LineNumberTable", "SourceFile"};
        for (String text : texts) {
            out.writeByte(1);
            out.writeUTF(text);
        }
        int[][] constants = {{7, NAME}, {7, OBJECT}, {7, CONSUMER}, {12, INIT, NO_ARGS}, {12, ACCEPT, ONE_LONG},
            {10, OBJECT_CLASS, INIT_TYPE}, {11, CONSUMER_CLASS, ACCEPT_TYPE}};
        for (int[] constant : constants) {
            out.writeByte(constant[0]);
            write(out, java.util.Arrays.copyOfRange(constant, 1, constant.length));
        }
        // A final, synthetic class with no interface, no field and one method.
        write(out, 0x1030, THIS_CLASS, OBJECT_CLASS, 0, 0, 1);
        writeMethod(out, method.equals("<init>"), line);
        write(out, file == null ? new int[] {0} : new int[] {1, SOURCE, 0, 2, FILE});
        return bytes.toByteArray();
    }

    private static void writeMethod(DataOutputStream out, boolean isConstructor, int line) throws IOException {
        byte[] code = isConstructor ? CONSTRUCTOR_CODE : STATIC_CODE;
        // No handler, and then the attributes of the code.
        int[] tables = line < 0 ? new int[] {0, 0} : new int[] {0, 1, LINES, 0, 6, 1, 0, line};
        write(out, isConstructor ? 0x2 : 0xA, METHOD, DESCRIPTOR, 1, CODE);
        out.writeInt(8 + code.length + 2 * tables.length);
        // The most stack slots and locals.
        write(out, 3, 4);
        out.writeInt(code.length);
        out.write(code);
        write(out, tables);
    }

    private static void write(DataOutputStream out, int... shorts) throws IOException {
        for (int value : shorts) {
            out.writeShort(value);
        }
    }

    /** It finds what the true loader does, and a stack trace shows the same name for it. */
    private static final class Loader extends ClassLoader {
        Loader(ClassLoader parent) {
            super(parent instanceof BuiltinClassLoader ? null : parent.getName(), parent);
        }

        Class<?> define(Class<?> holder, byte[] bytes) {
            return defineClass(holder.getName(), bytes, 0, bytes.length, holder.getProtectionDomain());
        }

        /** The program's loader is not asked for what only the stand-in needs. */
        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            boolean isOwn = name.startsWith("java.lang.") || name.equals("java.util.function.LongConsumer");
            return isOwn ? Class.forName(name) : super.loadClass(name, resolve);
        }
    }
}
