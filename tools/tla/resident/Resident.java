import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Scanner;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import tlc2.TLC;
import tlc2.output.EC;
import tlc2.util.BufferedRandomAccessFile;
import util.SimpleFilenameToStream;
import util.ToolIO;

/**
 * Runs TLC again and again in one process, so that Java compiles it only once.
 *
 * <p>A request on standard input is a working folder, the library's path and TLC's arguments.
 * NUL separates them, and two end it. The answer is TLC's output and a last line
 * with its exit status. TLC keeps much in static fields, so all of them are restored after a run.
 * Final ones cannot be, so the temporary folder is fixed, and -coverage would count nothing.
 */
public final class Resident
{
    private static final String OURS = "(tlc2|tla2sany|util)/(?!.*distributed).*\\.class";

    public static void main(String[] arguments) throws Exception
    {
        Snapshot fresh = new Snapshot(initialisedClasses(arguments[0]));
        Scanner requests = new Scanner(System.in, StandardCharsets.UTF_8).useDelimiter("\0\0");
        while (requests.hasNext()) {
            String[] request = requests.next().split("\0");
            int[] status = {EC.ExitStatus.ERROR};
            // A thread of its own has none of the last run's thread-local values.
            Thread run = new Thread(() -> status[0] = check(request));
            run.start();
            run.join();
            synchronized (lockOfFileBuffers()) {
                fresh.restore();
            }
            unregisterBeans();
            System.out.println("@!@!@EXIT " + status[0]);
        }
        System.exit(0);
    }

    private static List<Class<?>> initialisedClasses(String jar)
        throws IOException, ClassNotFoundException
    {
        List<Class<?>> classes = new ArrayList<>();
        try (JarFile file = new JarFile(jar)) {
            for (JarEntry entry : Collections.list(file.entries())) {
                if (entry.getName().matches(OURS)) {
                    String name = entry.getName().replace(".class", "").replace('/', '.');
                    classes.add(Class.forName(name));
                }
            }
        }
        return classes;
    }

    /**
     * A run's set of fingerprints has a finalizer, which may come at any time and returns its
     * files' buffers to a static pool. Amid a restore that lacked the pool's lock, it would leave
     * the pool counting buffers that it does not hold.
     */
    private static Object lockOfFileBuffers() throws ReflectiveOperationException
    {
        Field lock = BufferedRandomAccessFile.class.getDeclaredField("mu");
        lock.setAccessible(true);
        return lock.get(null);
    }

    /** A run that ends early leaves them, and the next would complain. */
    private static void unregisterBeans() throws JMException
    {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        for (ObjectName name : server.queryNames(new ObjectName("tlc2*:*"), null)) {
            server.unregisterMBean(name);
        }
    }

    private static int check(String[] request)
    {
        ToolIO.setUserDir(request[0]);
        System.setProperty("TLA-Library", request[1]);
        TLC tlc = new TLC();
        if (!tlc.handleParameters(Arrays.copyOfRange(request, 2, request.length))) {
            return 1;
        }
        tlc.setResolver(new SimpleFilenameToStream());
        return EC.ExitStatus.errorConstantToExitStatus(tlc.process());
    }
}
