package viewd.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.state.DslStoreSuppliers;
import org.apache.kafka.streams.state.KeyValueStore;

/** The count and the sum of the orders of each customer. */
final class CdcSum {
    private record Totals(long orders, long total) {}

    private static final JsonFactory JSON = new JsonFactory();
    private static final Totals NONE = new Totals(0, 0);

    private static final Serde<Totals> TOTALS = Serdes.serdeFrom(
            (topic, t) -> t == null ? null : ByteBuffer.allocate(16).putLong(t.orders).putLong(t.total).array(),
            (topic, bytes) -> bytes == null ? null : totals(ByteBuffer.wrap(bytes)));

    private CdcSum() {}

    static void define(StreamsBuilder builder, DslStoreSuppliers stores, String input, String output) {
        // The table keeps the topic's own bytes, as it must to be restored from that topic. So nothing is serialised
        // again, and a version that the record cache overwrites is never parsed.
        builder.table(input, Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()), store("orders", stores))
                .groupBy((key, order) -> customerAndAmount(order), Grouped.with("by-customer", Serdes.Integer(), Serdes.Long()))
                .aggregate(() -> NONE, CdcSum::add, CdcSum::subtract,
                        CdcSum.<Integer, Totals>store("totals", stores).withKeySerde(Serdes.Integer()).withValueSerde(TOTALS))
                .toStream()
                .map(CdcSum::toJson)
                .to(output, Produced.with(Serdes.ByteArray(), Serdes.ByteArray()));
    }

    private static <K, V> Materialized<K, V, KeyValueStore<Bytes, byte[]>> store(String name, DslStoreSuppliers stores) {
        return Materialized.<K, V, KeyValueStore<Bytes, byte[]>>as(name).withStoreType(stores);
    }

    private static Totals totals(ByteBuffer bytes) {
        return new Totals(bytes.getLong(), bytes.getLong());
    }

    private static Totals add(Integer customer, Long amount, Totals t) {
        return new Totals(t.orders + 1, t.total + amount);
    }

    private static Totals subtract(Integer customer, Long amount, Totals t) {
        return t.orders == 1 ? null : new Totals(t.orders - 1, t.total - amount);
    }

    /** Reads no further than the two fields that it needs. */
    private static KeyValue<Integer, Long> customerAndAmount(byte[] order) {
        Integer customer = null;
        Long amount = null;
        try (JsonParser parser = JSON.createParser(order)) {
            parser.nextToken();
            while (customer == null || amount == null) {
                String field = parser.nextFieldName();
                if (field == null) {
                    throw new IOException("an order lacks customer_id or amount");
                }
                parser.nextToken();
                switch (field) {
                    case "customer_id" -> customer = parser.getIntValue();
                    case "amount" -> amount = parser.getLongValue();
                    default -> parser.skipChildren();
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return KeyValue.pair(customer, amount);
    }

    private static KeyValue<byte[], byte[]> toJson(Integer customer, Totals t) {
        byte[] key = ("{\"customer_id\":" + customer + "}").getBytes(UTF_8);
        if (t == null) {
            return KeyValue.pair(key, null);
        }
        String row = "{\"customer_id\":" + customer + ",\"orders\":" + t.orders + ",\"total\":" + t.total + "}";
        return KeyValue.pair(key, row.getBytes(UTF_8));
    }
}
