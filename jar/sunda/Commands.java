package sunda;

import java.io.File;
import java.util.ArrayList;
import java.util.List;

/** Hands a command line to the program {@code sunda}. */
final class Commands {
    /** The JVM puts this in place of the bytes of an argument that it cannot decode. */
    private static final char UNDECODABLE = '\uFFFD';

    private Commands() {}

    /** Gives its status. */
    static int run(String[] args) throws Exception {
        List<String> words = new ArrayList<>(List.of(args));
        for (String word : args) {
            if (word.indexOf(UNDECODABLE) >= 0) {
                throw new Sunda.Refusal("the JVM cannot read \"" + word + "\" in this locale; set LC_ALL=C.UTF-8");
            }
        }
        try (Parts parts = new Parts()) {
            words.add(0, new File(parts.unpacked(), Parts.COMMAND).getPath());
        }
        Process process = new ProcessBuilder(words).inheritIO().start();
        // A signal for this JVM is meant for the program that `sunda run` has become.
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            process.destroy();
            Runtime.getRuntime().halt(process.onExit().join().exitValue());
        }));
        return process.waitFor();
    }
}
