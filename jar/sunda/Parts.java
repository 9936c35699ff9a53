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
import java.util.Map;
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

    private final ZipFile jar;
    private final ZipEntry[] entries = new ZipEntry[NAMES.length];
    /** The name of their folder. */
    private final String build;
    private final int user;

    Parts() throws IOException, Refusal, URISyntaxException {
        String system = System.getProperty("os.name");
        String processor = System.getProperty("os.arch").replace("amd64", "x86_64");
        jar = new ZipFile(new File(Parts.class.getProtectionDomain().getCodeSource().getLocation().toURI()));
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
        String data = System.getenv("XDG_DATA_HOME");
        String[] places = {
            (data != null && data.startsWith("/") ? data : System.getProperty("user.home") + "/.local/share") + "/sunda",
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

    private static String cause(Exception failure) {
        return failure instanceof java.nio.file.AccessDeniedException ? "Permission denied" : failure.getMessage();
    }

    private boolean isWhole(File folder) {
        for (int index = 0; index < NAMES.length; index++) {
            if (new File(folder, NAMES[index]).length() != entries[index].getSize()) {
                return false;
            }
        }
        return true;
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

    /** Of many JVMs that start at once, one unpacks and the others wait. */
    private File unpack(File folder) throws IOException, Refusal {
        if (!folder.isAbsolute()) {
            throw new IOException("it is no absolute path");
        }
        Path path = Files.createDirectories(folder.toPath(), PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        String weak = weakStep(folder);
        if (weak != null) {
            throw new IOException("another user could change " + weak);
        }
        try (FileChannel lock = FileChannel.open(path.resolve(".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            lock.lock();
            for (int index = 0; index < NAMES.length; index++) {
                if (new File(folder, NAMES[index]).length() != entries[index].getSize()) {
                    unpack(entries[index], path.resolve(NAMES[index]));
                }
            }
        }
        return folder;
    }

    private void unpack(ZipEntry entry, Path file) throws IOException, Refusal {
        Path draft = file.resolveSibling(".draft");
        try (CheckedInputStream bytes = new CheckedInputStream(jar.getInputStream(entry), new CRC32())) {
            Files.copy(bytes, draft, StandardCopyOption.REPLACE_EXISTING);
            if (bytes.getChecksum().getValue() != entry.getCrc()) {
                throw new ZipException("its checksum is wrong");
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
