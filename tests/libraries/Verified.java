import java.io.File;
import java.util.TreeMap;
import java.util.jar.JarFile;

/** Links each class of the jars on the class path, which verifies it, and counts what that throws. */
public class Verified {
    public static void main(String[] args) throws Exception {
        TreeMap<String, Integer> outcomes = new TreeMap<>();
        for (String path : System.getProperty("java.class.path").split(File.pathSeparator)) {
            if (!path.endsWith(".jar")) continue;
            try (JarFile jar = new JarFile(path)) {
                jar.stream()
                        .map(entry -> entry.getName())
                        .filter(name -> name.endsWith(".class") && !name.contains("-"))
                        .forEach(name -> outcomes.merge(link(name.replace(".class", "").replace('/', '.')), 1, Integer::sum));
            }
        }
        System.out.println(outcomes);
    }

    static String link(String name) {
        try {
            Class.forName(name, false, Verified.class.getClassLoader()).getDeclaredConstructors();
            return "linked";
        } catch (VerifyError | ClassFormatError error) {
            return name + ": " + error;
        } catch (LinkageError | ClassNotFoundException missing) {
            return "needs another jar";
        }
    }
}
