package viewd.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.client.JobCancellationException;
import org.apache.flink.table.api.TableEnvironment;

/**
 * Runs jobs one after another in one JVM, so that an earlier job warms it up for a later one.
 *
 * <p>The arguments are {@code BROKER STATE_DIR BACKEND PARALLELISM COMMIT_MILLISECONDS}. Each line of standard input,
 * {@code FAMILY WORKLOAD NAME}, cancels the current job and starts another. A job prints {@code running NAME} when it
 * has been planned and submitted. The end of input, or a job's failure, ends the program.
 */
public final class Main {
    private Main() {}

    public static void main(String[] args) throws Exception {
        var tuning = new Tuning(args[0], args[1], args[2], Integer.parseInt(args[3]), Duration.ofMillis(Long.parseLong(args[4])));
        var commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        try {
            String command = commands.readLine();
            while (command != null) {
                String[] words = command.split(" ");
                JobClient job = Script.submit(TableEnvironment.create(tuning.configuration()), tuning, words[0], words[1], words[2]);
                var result = job.getJobExecutionResult().exceptionally(Main::ended);
                while (job.getJobStatus().get() != JobStatus.RUNNING) {
                    Thread.sleep(5);
                }
                System.out.println("running " + words[2]);
                command = commands.readLine();
                job.cancel().get();
                result.get();
            }
        } catch (Exception e) {
            e.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
        Runtime.getRuntime().halt(0);
    }

    private static <T> T ended(Throwable failure) {
        while (failure.getCause() != null) {
            failure = failure.getCause();
        }
        if (!(failure instanceof JobCancellationException)) {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
        return null;
    }
}
