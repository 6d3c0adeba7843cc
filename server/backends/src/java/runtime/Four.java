package regreen;

import java.util.HashMap;
import java.util.Map;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.Result;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.manipulation.NoTestsRemainException;

/** JUnit 4, which also runs the tests of JUnit 3. */
public final class Four implements Server.Framework {
    private final Map<String, Runner> runners = new HashMap<>();
    private ClassLoader loader;

    @Override
    public Boolean passes(Class<?> owner, String name) {
        if (owner.getClassLoader() != loader) {
            loader = owner.getClassLoader();
            runners.clear();
        }
        String key = owner.getName() + "#" + name;
        Runner runner = runners.containsKey(key) ? runners.get(key) : Request.aClass(owner).getRunner();
        try {
            named(name).apply(runner);
        } catch (NoTestsRemainException none) {
            return null;
        }
        // A plain runner makes the test's object anew each time. Others may keep it, or its parameters.
        if (runner.getClass().getName().matches("org\\.junit\\.runners\\.(BlockJUnit4ClassRunner|JUnit4)")) {
            runners.put(key, runner);
        }
        Result result = new JUnitCore().run(runner);
        return result.getRunCount() == 0 && result.wasSuccessful() ? null : (Boolean) result.wasSuccessful();
    }

    private static Filter named(String name) {
        return new Filter() {
            @Override
            public boolean shouldRun(Description it) {
                return it.isTest() ? name.equals(it.getMethodName()) : it.getChildren().stream().anyMatch(this::shouldRun);
            }

            @Override
            public String describe() {
                return name;
            }
        };
    }
}
