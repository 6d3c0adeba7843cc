/** Runs the steps of a scenario, and says at which one it fails. */
final class RegreenSpec {
    interface Steps<T> {
        void take(T given) throws Throwable;
    }

    int step;
    Throwable thrown;
    private Object result;

    static void run(Steps<RegreenSpec> steps) {
        RegreenSpec spec = new RegreenSpec();
        try {
            steps.take(spec);
        } catch (Throwable error) {
            String message = error.getMessage() == null ? "" : error.getMessage();
            String words = "scenario step " + spec.step + ": " + error.getClass().getSimpleName() + ": " + message;
            // The words are heard here.
            throw new AssertionError(words, error);
        }
    }

    <T> T got(T value) {
        result = value;
        return value;
    }

    /** Gives a value a name, without `var`. */
    <T> void with(T value, Steps<T> rest) throws Throwable {
        rest.take(value);
    }

    boolean same(Object expected) {
        return equal(result, expected);
    }

    boolean equal(Object a, Object b) {
        if (a instanceof Number && b instanceof Number && a.getClass() != b.getClass()) {
            return new java.math.BigDecimal(a.toString()).compareTo(new java.math.BigDecimal(b.toString())) == 0;
        }
        return java.util.Objects.deepEquals(a, b) || a instanceof java.util.List && !show(a).contains("<") && show(a).equals(show(b));
    }

    void returned(boolean isRight) {
        if (!isRight) {
            throw new AssertionError("it returns " + show(result));
        }
    }

    void raised(String kind) throws Throwable {
        if (thrown == null) {
            throw new AssertionError("it returns without an exception");
        }
        for (Class<?> it = thrown.getClass(); it != null; it = it.getSuperclass()) {
            if (("." + it.getCanonicalName()).endsWith("." + kind)) {
                return;
            }
        }
        throw thrown;
    }

    void holds(boolean isTrue) {
        if (!isTrue) {
            throw new AssertionError("");
        }
    }

    /** As code, or else in angle brackets. */
    private static String show(Object value) {
        java.util.StringJoiner items = new java.util.StringJoiner(", ");
        if (value instanceof String || value instanceof Character) {
            String quote = value instanceof String ? "\"" : "'";
            String text = value.toString().replace("\\", "\\\\").replace(quote, "\\" + quote);
            return quote + text.replace("\n", "\\n").replace("\r", "\\r") + quote;
        } else if (value instanceof java.util.List) {
            ((java.util.List<?>) value).forEach(it -> items.add(show(it)));
            return "Arrays.asList(" + items + ")";
        } else if (value != null && value.getClass().isArray()) {
            for (int at = 0; at < java.lang.reflect.Array.getLength(value); at++) {
                items.add(show(java.lang.reflect.Array.get(value, at)));
            }
            return "new " + value.getClass().getSimpleName() + " {" + items + "}";
        } else if (value instanceof java.util.Optional) {
            return ((java.util.Optional<?>) value).map(it -> "Optional.of(" + show(it) + ")").orElse("Optional.empty()");
        } else if (value instanceof Long && ((Long) value).intValue() != (Long) value) {
            return value + "L";
        }
        return value == null || value instanceof Number || value instanceof Boolean ? String.valueOf(value) : "<" + value + ">";
    }
}
