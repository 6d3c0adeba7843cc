package regreen;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** Compiles variants and runs single tests, on request. Its arguments are the framework, and the folders of classes. */
public final class Server {
    /** Runs the tests of this name. Null if there is none. */
    public interface Framework {
        Boolean passes(Class<?> owner, String name) throws Exception;
    }

    private static final long[] RECORDED = new long[1 << 20];
    private static final JavaCompiler COMPILER = ToolProvider.getSystemJavaCompiler();
    private static StandardJavaFileManager files;
    private static List<String> folders;
    private static URLClassLoader loader;

    private Server() {}

    public static void main(String[] arguments) throws Exception {
        Framework framework = (Framework) Class.forName("regreen." + arguments[0]).getConstructor().newInstance();
        folders = Arrays.asList(arguments).subList(1, arguments.length);
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        PrintStream channel = new PrintStream(new FileOutputStream(FileDescriptor.in), false, "UTF-8");
        PrintStream nowhere = new PrintStream(new OutputStream() {
            @Override
            public void write(int ignored) {}
        });
        System.setIn(new ByteArrayInputStream(new byte[0]));
        System.setOut(nowhere);
        System.setErr(nowhere);
        channel.print("{}\n");
        for (String line; (line = requests.readLine()) != null; ) {
            String[] fields = line.split("\t", -1);
            channel.print((fields[0].equals("build") ? build(fields) : run(framework, fields)) + "\n");
        }
        Runtime.getRuntime().halt(0);
    }

    /** Takes a folder and source files. Answers with each error's file, by its position, and line. */
    private static String build(String[] fields) throws Exception {
        if (loader != null) {
            loader.close();
            loader = null;
        }
        StringJoiner errors = new StringJoiner(",", "[", "]");
        if (fields.length > 2) {
            List<String> sources = Arrays.asList(fields).subList(2, fields.length);
            String path = String.join(File.pathSeparator, folders) + File.pathSeparator + System.getProperty("java.class.path");
            List<String> options = Arrays.asList("-d", fields[1], "-cp", path, "-proc:none", "-implicit:none", "-nowarn",
                "-parameters", "-Xmaxerrs", "100000", "-XDshould-stop.ifError=FLOW");
            DiagnosticCollector<JavaFileObject> said = new DiagnosticCollector<>();
            files = files != null ? files : COMPILER.getStandardFileManager(null, null, StandardCharsets.UTF_8);
            COMPILER.getTask(null, files, said, options, null, files.getJavaFileObjectsFromStrings(sources)).call();
            files.flush();
            for (Diagnostic<? extends JavaFileObject> it : said.getDiagnostics()) {
                if (it.getKind() == Diagnostic.Kind.ERROR) {
                    int file = it.getSource() == null ? 0 : Math.max(0, sources.indexOf(it.getSource().getName()));
                    String words = it.getMessage(null).replaceAll("[\\s\\p{Cntrl}\"\\\\]+", " ");
                    errors.add("[" + file + "," + Math.max(0, it.getLineNumber()) + ",\"" + words + "\"]");
                }
            }
        }
        return errors.toString();
    }

    private static String run(Framework framework, String[] fields) throws Exception {
        if (loader == null) {
            List<URL> places = new ArrayList<>();
            for (String folder : folders) {
                places.add(new File(folder).toURI().toURL());
            }
            loader = new URLClassLoader(places.toArray(new URL[0]), Server.class.getClassLoader());
            Thread.currentThread().setContextClassLoader(loader);
        }
        Probe.candidate = Integer.parseInt(fields[0]);
        Probe.budget = Long.parseLong(fields[1]);
        Probe.deadline = System.currentTimeMillis() + Long.parseLong(fields[2]);
        Probe.hits = fields[3].equals("1") ? RECORDED : null;
        Probe.steps = Probe.clock = 0;
        Probe.stopped = false;
        Probe.said = "";
        Forced.VALUES.clear();
        Forced.VALUES.addAll(Arrays.asList(fields[6].split(",")));
        String[] names = fields[4].split("#", 2);
        Boolean passes;
        try {
            passes = framework.passes(loader.loadClass(names[0]), names[1]);
        } catch (ClassNotFoundException missing) {
            passes = null;
        } catch (Throwable thrown) {
            passes = false;
        }
        Thread.interrupted();
        String is = Probe.stopped ? "stopped" : passes == null ? "missing" : passes ? "passed" : "failed";
        StringJoiner hits = new StringJoiner(",", "[", "]");
        for (int probe = 0; Probe.hits != null && probe < RECORDED.length; probe++) {
            if (RECORDED[probe] != 0) {
                hits.add("[" + probe + "," + (RECORDED[probe] - 1) + "]");
                RECORDED[probe] = 0;
            }
        }
        byte[] words = Probe.said.substring(0, Math.min(Probe.LONGEST_WORDS, Probe.said.length())).getBytes(StandardCharsets.UTF_8);
        String said = words.length == 0 ? "" : new java.math.BigInteger(1, words).toString(16);
        return "{\"said\":\"" + said + "\",\"is\":\"" + is + "\",\"steps\":" + Probe.steps + ",\"clock\":" + Probe.clock + ",\"hits\":" + hits + "}";
    }
}
