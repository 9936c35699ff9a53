package sunda;

import java.io.File;
import java.util.ArrayList;
import java.util.List;

/** Hands a command line to the program {@code sunda}. */
final class Commands {
    private Commands() {}

    /** Gives its status. */
    static int run(String[] args) throws Exception {
        List<String> words = new ArrayList<>(List.of(args));
        try (Parts parts = new Parts()) {
            words.add(0, new File(parts.unpacked(), Parts.COMMAND).getPath());
        }
        Process process = new ProcessBuilder(words).inheritIO().start();
        // A signal for this JVM is meant for the program that `sunda run` has become.
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            process.destroy();
            process.onExit().join();
        }));
        return process.waitFor();
    }
}
