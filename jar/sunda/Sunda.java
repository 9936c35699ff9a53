package sunda;

import java.io.File;
import java.lang.instrument.Instrumentation;

/**
 * Starts Sunda from its jar. Whatever goes wrong, the program runs without it, and one line on standard error says why.
 *
 * <p>Only this class and {@link Main} are compiled for Java 8, so that an old JDK gets as far as that line. Nothing here uses a lambda or joins strings
 * through method handles, which would slow every start.
 */
public final class Sunda {
    /** The agent reads its options from here while it loads. */
    private static final String OPTIONS = "sunda.jar.options";
    private static final int OLDEST_JDK = 17;

    /** Null until it has started. */
    private static String optionsInEffect;

    private Sunda() {}

    /** For {@code -javaagent:sunda.jar=OPTIONS}. */
    public static void premain(String options, Instrumentation instrumentation) {
        load(options, instrumentation);
    }

    /**
     * For a JVM whose flags cannot name the jar, such as an executor that is sent it later. Loops are taken only in classes that load
     * afterwards. From JDK 24 on, the JVM warns of native access unless that is enabled for the jar.
     *
     * @param options as for {@code -javaagent}, or null
     */
    public static void start(String options) {
        load(options, null);
    }

    private static synchronized void load(String given, Instrumentation instrumentation) {
        String options = given == null ? "" : given;
        if (optionsInEffect != null) {
            if (!options.equals(optionsInEffect)) {
                System.err.println("sunda: this JVM has Sunda already, so the options \"" + options + "\" have no effect");
            }
            return;
        }
        try {
            checkJdk();
            try (Parts parts = new Parts()) {
                File folder = parts.unpacked();
                if (instrumentation == null) {
                    System.load(new File(folder, Parts.AGENT).getPath());
                }
                System.setProperty(OPTIONS, options);
                if (instrumentation == null) {
                    // The JDK gives a library to only one class loader, and tells libraries by their paths.
                    loadForBootLoader(folder + "/./" + Parts.AGENT);
                } else {
                    new Privileged(parts, new File(folder, Parts.AGENT)).load(instrumentation);
                }
                optionsInEffect = options;
            } finally {
                System.clearProperty(OPTIONS);
            }
        } catch (Exception | LinkageError failure) {
            String words = words(failure);
            System.err.println("sunda: " + words + (words.endsWith("already") ? "" : "; running without Sunda"));
        }
    }

    private static native void loadForBootLoader(String path);

    static void checkJdk() throws Refusal {
        String version = System.getProperty("java.specification.version");
        if (version.startsWith("1.") || Integer.parseInt(version) < OLDEST_JDK) {
            throw new Refusal("this is JDK " + version + ", and Sunda needs " + OLDEST_JDK + " or later");
        }
    }

    static String words(Throwable thrown) {
        Throwable failure = thrown instanceof ExceptionInInitializerError ? thrown.getCause() : thrown;
        boolean isOurs = failure instanceof Refusal || failure instanceof UnsatisfiedLinkError;
        return String.valueOf(isOurs ? failure.getMessage() : failure).replace('\n', ' ');
    }

    /** Its message is for the user. */
    static final class Refusal extends Exception {
        private static final long serialVersionUID = 1;

        Refusal(String words) {
            super(words);
        }
    }
}
