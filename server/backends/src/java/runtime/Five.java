package regreen;

import java.lang.reflect.Method;
import org.junit.platform.commons.support.HierarchyTraversalMode;
import org.junit.platform.commons.support.ReflectionSupport;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** The JUnit Platform. A name may end in the number of one invocation, in brackets. */
public final class Five implements Server.Framework {
    private Launcher launcher;

    @Override
    public Boolean passes(Class<?> owner, String name) {
        String[] parts = name.split("[\\[\\]]");
        LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request();
        for (Method method : ReflectionSupport.findMethods(owner, it -> it.getName().equals(parts[0]), HierarchyTraversalMode.TOP_DOWN)) {
            request.selectors(DiscoverySelectors.selectMethod(owner, method));
        }
        Boolean[] passes = {null};
        launcher = launcher != null ? launcher : LauncherFactory.create();
        launcher.execute(request.build(), new TestExecutionListener() {
            @Override
            public void executionFinished(TestIdentifier test, TestExecutionResult result) {
                boolean passed = result.getStatus() == TestExecutionResult.Status.SUCCESSFUL;
                boolean isAsked = parts.length < 2 || test.getUniqueId().endsWith("#" + parts[1] + "]");
                if (test.isTest() ? isAsked : !passed) {
                    passes[0] = passed && !Boolean.FALSE.equals(passes[0]);
                }
            }
        });
        return passes[0];
    }
}
