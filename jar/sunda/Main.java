package sunda;

/** Runs one of Sunda's commands, as in {@code java -jar sunda.jar explain report.json}. It needs no module but {@code java.base}. */
final class Main {
    private static final int USAGE_ERROR = 2;

    private Main() {}

    public static void main(String[] args) {
        try {
            Sunda.checkJdk();
            System.exit(Commands.run(args));
        } catch (Exception failure) {
            System.err.println("sunda: " + Sunda.words(failure));
            System.exit(USAGE_ERROR);
        }
    }
}
