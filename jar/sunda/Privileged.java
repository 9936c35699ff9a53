package sunda;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import jdk.internal.loader.BootLoader;

/**
 * Loads the agent as one of the JDK's own libraries, which needs no warning about native access. That takes a package of the JDK. It is
 * exported only to this loader's one class, so the program gains no access.
 */
final class Privileged extends ClassLoader implements Supplier<File> {
    private static final String LOADING = "sunda.Privileged$Loading";

    private final File library;

    Privileged(Parts parts, File library) throws IOException {
        super(null);
        this.library = library;
        byte[] bytes = parts.read(LOADING.replace('.', '/') + ".class");
        defineClass(LOADING, bytes, 0, bytes.length, Privileged.class.getProtectionDomain());
    }

    void load(Instrumentation instrumentation) throws ClassNotFoundException {
        Map<String, Set<Module>> exports = Map.of("jdk.internal.loader", Set.of(getUnnamedModule()));
        instrumentation.redefineModule(Object.class.getModule(), Set.of(), exports, Map.of(), Set.of(), Map.of());
        Class.forName(LOADING, true, this);
    }

    @Override
    public File get() {
        return library;
    }

    /** It works as it is initialized, since a call by reflection would start the method handles. It sees only the JDK's classes. */
    static final class Loading {
        static {
            File library = (File) ((Supplier<?>) Loading.class.getClassLoader()).get();
            if (BootLoader.getNativeLibraries().loadLibrary(Object.class, library) == null) {
                throw new UnsatisfiedLinkError("cannot load " + library);
            }
        }

        private Loading() {}
    }
}
