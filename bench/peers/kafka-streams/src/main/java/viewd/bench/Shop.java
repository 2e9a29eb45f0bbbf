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
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.state.DslStoreSuppliers;
import org.apache.kafka.streams.state.KeyValueStore;

/** One job's topics and stores, and the encodings that the topologies share. */
record Shop(StreamsBuilder builder, DslStoreSuppliers stores, String job) {
    /** Internal topics and stores are binary. */
    static final Serde<long[]> NUMBERS = Serdes.serdeFrom((topic, numbers) -> pack(numbers), (topic, bytes) -> unpack(bytes));

    private static final JsonFactory JSON = new JsonFactory();

    /**
     * The table keeps the topic's own bytes, as it must to be restored from that topic. So nothing is serialised again,
     * and a version that the record cache overwrites is never parsed.
     */
    KTable<Bytes, byte[]> table(String name) {
        return builder.table(job + "-" + name, Consumed.with(Serdes.Bytes(), Serdes.ByteArray()), store(name, Serdes.Bytes(), Serdes.ByteArray()));
    }

    /** A join sees rows in the record cache, but is never told of one that is added and deleted there. So this has none. */
    KTable<Bytes, byte[]> lookedUp(String name) {
        return builder.table(job + "-" + name, Consumed.with(Serdes.Bytes(), Serdes.ByteArray()),
                store(name, Serdes.Bytes(), Serdes.ByteArray()).withCachingDisabled());
    }

    <K, V> Materialized<K, V, KeyValueStore<Bytes, byte[]>> store(String name, Serde<K> keys, Serde<V> values) {
        return Materialized.<K, V, KeyValueStore<Bytes, byte[]>>as(name).withStoreType(stores).withKeySerde(keys).withValueSerde(values);
    }

    void publish(KStream<byte[], byte[]> rows) {
        rows.to(job + "-output", Produced.with(Serdes.ByteArray(), Serdes.ByteArray()));
    }

    /** A record whose row is its key's fields and then the rest, or a tombstone if the rest is null. */
    static KeyValue<byte[], byte[]> row(String key, String rest) {
        return KeyValue.pair(("{" + key + "}").getBytes(UTF_8), rest == null ? null : ("{" + key + "," + rest + "}").getBytes(UTF_8));
    }

    static Bytes key(long id) {
        return Bytes.wrap(("{\"id\":" + id + "}").getBytes(UTF_8));
    }

    /** Reads no further than the last of these fields, which must be in the row's own order. */
    static long[] numbers(byte[] row, String... fields) {
        long[] numbers = new long[fields.length];
        try (JsonParser parser = JSON.createParser(row)) {
            parser.nextToken();
            for (int i = 0; i < fields.length; i++) {
                seek(parser, fields[i]);
                numbers[i] = parser.getLongValue();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return numbers;
    }

    /** A customer's name and region, as the fields of a row. */
    static String nameAndRegion(byte[] customer) {
        try (JsonParser parser = JSON.createParser(customer)) {
            parser.nextToken();
            seek(parser, "name");
            String name = parser.getText();
            seek(parser, "region");
            return "\"name\":\"" + name + "\",\"region\":" + parser.getLongValue();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void seek(JsonParser parser, String field) throws IOException {
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            parser.nextToken();
            if (name.equals(field)) {
                return;
            }
            parser.skipChildren();
        }
        throw new IOException("a row lacks " + field);
    }

    private static byte[] pack(long[] numbers) {
        if (numbers == null) {
            return null;
        }
        ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES * numbers.length);
        bytes.asLongBuffer().put(numbers);
        return bytes.array();
    }

    private static long[] unpack(byte[] bytes) {
        if (bytes == null) {
            return null;
        }
        long[] numbers = new long[bytes.length / Long.BYTES];
        ByteBuffer.wrap(bytes).asLongBuffer().get(numbers);
        return numbers;
    }
}
