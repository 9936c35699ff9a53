package sunda;

import java.io.Closeable;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.CodeSource;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import sunda.Sunda.Refusal;

/**
 * The jar's native parts for this machine. They are unpacked once for each build, into a folder that only the user can write.
 *
 * <p>Each file appears under its name only when it is whole, so a JVM that finds all of them needs no lock.
 */
final class Parts implements Closeable {
    static final String AGENT = "libsunda.so";
    static final String COMMAND = "sunda";
    private static final String[] NAMES = {AGENT, COMMAND, "sunda-compiler", "sunda-cuda", "sunda-opencl"};
    private static final int WRITABLE_BY_OTHERS = 0022;
    /** In such a folder, as in /tmp, others can add names but not replace ours. */
    private static final int STICKY = 01000;
    /** A JVM that holds the lock for longer may have been stopped. */
    private static final int PATIENCE_MILLIS = 3000;
    private static final int PAUSE_MILLIS = 10;

    private final ZipFile jar;
    private final ZipEntry[] entries = new ZipEntry[NAMES.length];
    /** The name of their folder. */
    private final String build;
    private final int user;

    Parts() throws IOException, Refusal, URISyntaxException {
        String system = System.getProperty("os.name");
        String processor = System.getProperty("os.arch").replace("amd64", "x86_64");
        CodeSource source = Parts.class.getProtectionDomain().getCodeSource();
        if (source == null) {
            throw new Refusal("the jar cannot find itself on the boot class path");
        }
        jar = new ZipFile(new File(source.getLocation().toURI()));
        StringBuilder checksums = new StringBuilder();
        for (int index = 0; index < NAMES.length; index++) {
            entries[index] = system.equals("Linux") ? jar.getEntry("sunda/linux-" + processor + "/" + NAMES[index]) : null;
            if (entries[index] == null) {
                jar.close();
                throw new Refusal("this is " + system + " on " + processor + ", and the jar is for Linux on x86_64 and aarch64");
            }
            checksums.append(Long.toHexString(entries[index].getCrc()));
        }
        build = checksums.toString();
        user = effectiveUser();
    }

    private static int effectiveUser() throws IOException {
        try (InputStream status = new FileInputStream("/proc/self/status")) {
            String text = new String(status.readNBytes(1024), StandardCharsets.ISO_8859_1);
            return Integer.parseUnsignedInt(text.substring(text.indexOf("\nUid:")).split("\t")[2]);
        }
    }

    byte[] read(String name) throws IOException {
        try (InputStream bytes = jar.getInputStream(jar.getEntry(name))) {
            return bytes.readAllBytes();
        }
    }

    /** Their folder: among the user's data, or else among the temporary files. */
    File unpacked() throws Refusal {
        String home = folderIn("HOME", System.getProperty("user.home"));
        String[] places = {
            folderIn("XDG_DATA_HOME", home + "/.local/share") + "/sunda",
            System.getProperty("java.io.tmpdir") + "/sunda-" + Integer.toUnsignedString(user),
        };
        // One that has them already saves a failing try at the other.
        for (String place : places) {
            File folder = new File(place, build);
            if (isWhole(folder) && weakStep(folder) == null) {
                return folder.getAbsoluteFile();
            }
        }
        StringBuilder causes = new StringBuilder();
        for (String place : places) {
            try {
                return unpack(new File(place, build));
            } catch (IOException | InvalidPathException failure) {
                causes.append(causes.length() > 0 ? ", and " : "").append(place).append(" (").append(cause(failure)).append(")");
            }
        }
        throw new Refusal("there is nowhere to unpack the jar; it tried " + causes);
    }

    private static String folderIn(String variable, String otherwise) {
        String folder = System.getenv(variable);
        return folder != null && folder.startsWith("/") ? folder : otherwise;
    }

    private static String cause(Exception failure) {
        return failure instanceof java.nio.file.AccessDeniedException ? "Permission denied" : failure.getMessage();
    }

    private boolean isWhole(File folder) {
        for (int index = 0; index < NAMES.length; index++) {
            if (!isSound(folder, index)) {
                return false;
            }
        }
        return true;
    }

    /** Only the agent could harm the JVM, so only that is read. */
    private boolean isSound(File folder, int index) {
        File file = new File(folder, NAMES[index]);
        if (file.length() != entries[index].getSize() || !file.canExecute()) {
            return false;
        } else if (!NAMES[index].equals(AGENT)) {
            return true;
        }
        try (CheckedInputStream bytes = new CheckedInputStream(new FileInputStream(file), new CRC32())) {
            byte[] piece = new byte[1 << 16];
            while (bytes.read(piece) >= 0) {
                // The stream adds it to the checksum.
            }
            return bytes.getChecksum().getValue() == entries[index].getCrc();
        } catch (IOException unreadable) {
            return false;
        }
    }

    /** The first step on the way to the folder that another user could change, or null. Root is trusted. */
    private String weakStep(File folder) {
        try {
            // A link on the way is judged by the folder that holds it, and by where it leads.
            for (Path end : new Path[] {folder.toPath().toAbsolutePath(), folder.toPath().toRealPath()}) {
                for (Path step = end; step != null; step = step.getParent()) {
                    Map<String, Object> attributes = Files.readAttributes(step, "unix:uid,mode");
                    int owner = (Integer) attributes.get("uid");
                    int mode = (Integer) attributes.get("mode");
                    boolean keepsNames = (mode & WRITABLE_BY_OTHERS) == 0 || ((mode & STICKY) != 0 && step != end);
                    boolean isOurLink = !Files.isSymbolicLink(step) || isTrusted(ownerOfLink(step));
                    if (!isTrusted(owner) || !keepsNames || !isOurLink) {
                        return step.toString();
                    }
                }
            }
            return null;
        } catch (IOException | InvalidPathException unreadable) {
            return folder.toString();
        }
    }

    private static int ownerOfLink(Path link) throws IOException {
        return (Integer) Files.getAttribute(link, "unix:uid", java.nio.file.LinkOption.NOFOLLOW_LINKS);
    }

    private boolean isTrusted(int owner) {
        return owner == user || owner == 0;
    }

    /** Of many JVMs that start at once, one unpacks and the others wait. One that tires of that unpacks too. */
    private File unpack(File folder) throws IOException, Refusal {
        if (!folder.isAbsolute()) {
            throw new IOException("it is no absolute path");
        }
        Path path = Files.createDirectories(folder.toPath(), PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        String weak = weakStep(folder);
        if (weak != null) {
            throw new IOException("another user could change " + weak);
        }
        File lockFile = new File(folder, ".lock");
        try (FileChannel lock = FileChannel.open(lockFile.toPath(), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            if (!lockFile.setExecutable(true) || !lockFile.canExecute()) {
                throw new IOException("no program may run from there");
            }
            boolean hasLock = lock.tryLock() != null;
            for (int waited = 0; !hasLock && waited < PATIENCE_MILLIS; waited += PAUSE_MILLIS) {
                LockSupport.parkNanos(PAUSE_MILLIS * 1_000_000L);
                hasLock = lock.tryLock() != null;
            }
            Path draft = hasLock ? path.resolve(".draft") : path.resolve(".draft-" + UUID.randomUUID());
            for (int index = 0; index < NAMES.length; index++) {
                if (!isSound(folder, index)) {
                    unpack(entries[index], draft, path.resolve(NAMES[index]));
                }
            }
        }
        return folder;
    }

    private void unpack(ZipEntry entry, Path draft, Path file) throws IOException, Refusal {
        try (CheckedInputStream bytes = new CheckedInputStream(jar.getInputStream(entry), new CRC32())) {
            Files.copy(bytes, draft, StandardCopyOption.REPLACE_EXISTING);
            if (bytes.getChecksum().getValue() != entry.getCrc()) {
                throw new ZipException("its checksum is wrong");
            }
            // After a loss of power the name must not stand for zeros.
            try (FileChannel written = FileChannel.open(draft, StandardOpenOption.WRITE)) {
                written.force(false);
            }
            Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("r-x------"));
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (ZipException | java.io.EOFException damage) {
            throw new Refusal(jar.getName() + " is damaged at " + entry.getName() + ": " + damage.getMessage());
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    @Override
    public void close() throws IOException {
        jar.close();
    }
}
