package regreen;

/** Counts a test's steps. In a cold run it only stops a test that goes on for too long. */
public final class Probe {
    /** The one whose variants run, or 0. */
    public static int candidate;
    /** The words with which a scenario has failed. */
    public static String said = "";
    static final int LONGEST_WORDS = 1 << 15;
    static long steps, clock, budget = Long.MAX_VALUE;
    static long[] hits;
    static volatile boolean stopped;
    static volatile long deadline = Long.MAX_VALUE;

    private static final long AFTER_A_HANG = 300;
    private static final String TRIPWIRE = System.getenv("REGREEN_TRIPWIRE");
    private static long patience = TRIPWIRE == null ? 0 : Long.parseLong(TRIPWIRE);

    private Probe() {}

    /** Stands before a statement of the project. */
    public static void hit(int probe) {
        if (hits != null) {
            hits[probe] = clock + 1;
        }
        if (++steps > budget || stopped || (steps & 255) == 0 && System.currentTimeMillis() > deadline) {
            stopped = true;
            throw new Error("regreen stopped this test");
        }
    }

    /** Stands before a statement of a test. */
    public static void step(int probe) {
        clock++;
        if (patience > 0) {
            patience = stopped ? AFTER_A_HANG : patience;
            deadline = System.currentTimeMillis() + patience;
            stopped = false;
        }
        hit(probe);
    }
}
