package viewd.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;

/** Orders with their customers, by a foreign-key join. */
final class Joins {
    private Joins() {}

    static Bytes customerOf(byte[] order) {
        return Shop.key(Shop.numbers(order, "customer_id")[0]);
    }

    static void enrich(Shop shop) {
        shop.publish(shop.table("orders").leftJoin(shop.lookedUp("customers"), Joins::customerOf, Joins::enriched)
                .toStream().map((key, row) -> KeyValue.pair(key.get(), row)));
    }

    private static byte[] enriched(byte[] order, byte[] customer) {
        long[] fields = Shop.numbers(order, "id", "customer_id", "amount");
        String match = customer == null ? "\"name\":null,\"region\":null" : Shop.nameAndRegion(customer);
        return ("{\"id\":" + fields[0] + ",\"customer_id\":" + fields[1] + ",\"amount\":" + fields[2] + "," + match + "}").getBytes(UTF_8);
    }
}
