import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Scanner;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import tlc2.TLC;
import tlc2.output.EC;
import util.SimpleFilenameToStream;
import util.ToolIO;

/**
 * Runs TLC again and again in one process, so that Java compiles it only once.
 *
 * <p>A request on standard input is a working folder, a temporary one, the library's path and
 * TLC's arguments. NUL separates them, and two end it. The answer is TLC's output and a last line
 * with its exit status. TLC keeps much in static fields, so all of them are restored after a run.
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
            fresh.restore();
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

    private static int check(String[] request)
    {
        ToolIO.setUserDir(request[0]);
        System.setProperty("java.io.tmpdir", request[1]);
        System.setProperty("TLA-Library", request[2]);
        TLC tlc = new TLC();
        if (!tlc.handleParameters(Arrays.copyOfRange(request, 3, request.length))) {
            return 1;
        }
        tlc.setResolver(new SimpleFilenameToStream());
        return EC.ExitStatus.errorConstantToExitStatus(tlc.process());
    }
}
