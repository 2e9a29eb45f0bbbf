package viewd.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Properties;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;

/**
 * Runs jobs one after another in one JVM, so that an earlier job warms it up for a later one.
 *
 * <p>The arguments are {@code BROKER STATE_DIR STORE THREADS COMMIT_MILLISECONDS}. Each line of standard input,
 * {@code FAMILY WORKLOAD NAME}, closes the current job and starts another. A job prints {@code running NAME} when its
 * start-up is over. The end of input ends the program.
 */
public final class Main {
    private Main() {}

    public static void main(String[] args) throws IOException {
        var tuning = new Tuning(args[0], args[1], args[2], Integer.parseInt(args[3]), Long.parseLong(args[4]));
        var commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        String command = commands.readLine();
        while (command != null) {
            String[] words = command.split(" ");
            try (KafkaStreams job = job(tuning, words[1], words[2])) {
                job.start();
                command = commands.readLine();
            }
        }
    }

    private static KafkaStreams job(Tuning tuning, String workload, String name) {
        var builder = new StreamsBuilder();
        var shop = new Shop(builder, tuning.stores(), name);
        switch (workload) {
            case "cdc-sum" -> Sums.byCustomer(shop);
            case "cdc-max" -> Rankings.largest(shop);
            case "cdc-enrich" -> Joins.enrich(shop);
            case "cdc-revenue" -> Sums.byRegionAndCategory(shop);
            case "cdc-top" -> Rankings.topTen(shop);
            default -> throw new IllegalArgumentException("no workload named " + workload);
        }
        Properties properties = tuning.properties(name);
        var job = new KafkaStreams(builder.build(properties), properties);
        job.setStateListener((state, previous) -> {
            if (state == KafkaStreams.State.RUNNING) {
                System.out.println("running " + name);
            } else if (state == KafkaStreams.State.ERROR) {
                Runtime.getRuntime().halt(1);
            }
        });
        return job;
    }
}
