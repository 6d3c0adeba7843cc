package regreen;

import java.lang.reflect.Array;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Queue;
import java.util.StringJoiner;

/** Stands around an expression whose values regreen wants to know, and may choose. */
public final class Forced {
    /** For the coming evaluations. An empty one forces nothing. */
    static final Queue<String> VALUES = new ArrayDeque<>();
    private static final int LONGEST_SHOWN = 64;

    private Forced() {}

    public static boolean value(String terms, boolean was) {
        return Boolean.parseBoolean(next(terms, was));
    }

    public static int value(String terms, int was) {
        return Integer.parseInt(next(terms, was));
    }

    public static long value(String terms, long was) {
        return Long.parseLong(next(terms, was));
    }

    public static double value(String terms, double was) {
        return Double.parseDouble(next(terms, was));
    }

    /** Each term after a tab, if it is a number, a truth, a text or a short list of those. */
    public static String show(Object[] terms) {
        StringBuilder all = new StringBuilder();
        for (Object term : terms) {
            all.append('\t').append(shown(term instanceof Collection ? ((Collection<?>) term).toArray() : term));
        }
        return all.toString();
    }

    private static String shown(Object term) {
        if (term == null || term instanceof Number || term instanceof Boolean) {
            return String.valueOf(term);
        } else if (term instanceof String && ((String) term).matches("[^\\p{Cntrl}\"\\\\]{0,400}")) {
            return "\"" + term + "\"";
        } else if (!term.getClass().isArray() || Array.getLength(term) > LONGEST_SHOWN) {
            return "?";
        }
        StringJoiner items = new StringJoiner(",", "[", "]");
        for (int at = 0; at < Array.getLength(term); at++) {
            items.add(shown(Array.get(term, at)));
        }
        return items.toString();
    }

    private static String next(String terms, Object was) {
        if (Probe.said.length() < Probe.LONGEST_WORDS) {
            Probe.said += Probe.clock + "\t" + was + terms + "\n";
        }
        String wanted = VALUES.poll();
        return wanted == null || wanted.isEmpty() ? was.toString() : wanted;
    }
}
