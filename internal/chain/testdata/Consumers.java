import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.avro.Conversions;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;

/**
 * Reads viewd's topics with other people's code, until it is killed. Each topic's name follows PREFIX.
 *
 * <p>for_connect goes through Connect's JsonConverter, and for_avro through Apache Avro's reader, into
 * for_connect_read and for_avro_read as PostgreSQL's row literals. for_streams is joined as a KTable with
 * names, which Java's producer has partitioned: a key that viewd put in another partition finds no match.
 *
 * <p>Arguments: BROKERS REGISTRY_URL PREFIX IDS
 */
public class Consumers {
  public static void main(String[] args) {
    String brokers = args[0], prefix = args[2];
    writeNames(brokers, prefix + "names", Integer.parseInt(args[3]));

    var builder = new StreamsBuilder();
    var converter = new JsonConverter();
    converter.configure(Map.of("schemas.enable", "true"), false);
    transcribe(builder, prefix + "for_connect", bytes -> {
      var data = converter.toConnectData(prefix + "for_connect", bytes);
      return connectLiteral(data.schema(), data.value());
    });
    transcribe(builder, prefix + "for_avro", new AvroReader(args[1])::literal);
    builder.<String, String>table(prefix + "for_streams")
        .join(builder.<String, String>table(prefix + "names"), (row, name) -> "{\"name\":\"" + name + "\"," + row.substring(1))
        .toStream().to(prefix + "joined");

    var settings = new Properties();
    settings.putAll(Map.of(
        "application.id", prefix + "consumers",
        "bootstrap.servers", brokers,
        "isolation.level", "read_committed",
        "default.key.serde", Serdes.StringSerde.class,
        "default.value.serde", Serdes.StringSerde.class,
        "dsl.store.suppliers.class", "org.apache.kafka.streams.state.BuiltInDslStoreSuppliers$InMemoryDslStoreSuppliers",
        "statestore.cache.max.bytes", "0",
        "state.dir", "streams"));
    new KafkaStreams(builder.build(), settings).start();
  }

  static void writeNames(String brokers, String topic, int ids) {
    var text = new StringSerializer();
    try (var producer = new KafkaProducer<>(Map.<String, Object>of("bootstrap.servers", brokers), text, text)) {
      for (int id = 0; id < ids; id++) {
        producer.send(new ProducerRecord<>(topic, Integer.toString(id), "thing " + id));
      }
    }
  }

  static void transcribe(StreamsBuilder builder, String topic, Function<byte[], String> read) {
    builder.stream(topic, Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
        .map((key, value) -> KeyValue.pair(read.apply(key), value == null ? null : read.apply(value)))
        .to(topic + "_read");
  }

  static String connectLiteral(Schema schema, Object value) {
    if (value instanceof Struct struct) {
      return row(schema.fields().stream().map(field -> connectLiteral(field.schema(), struct.get(field))));
    } else if (value instanceof List<?> list) {
      return array(list.stream().map(element -> connectLiteral(schema.valueSchema(), element)));
    } else if (value instanceof java.util.Date date) {
      Instant instant = date.toInstant();
      return switch (schema.name()) {
        case org.apache.kafka.connect.data.Date.LOGICAL_NAME -> LocalDate.ofInstant(instant, ZoneOffset.UTC).toString();
        case org.apache.kafka.connect.data.Time.LOGICAL_NAME -> LocalTime.ofInstant(instant, ZoneOffset.UTC).toString();
        default -> instant.toString();
      };
    }
    return scalar(value);
  }

  /** Reads Confluent's framing, with the schemas of a registry. */
  static class AvroReader {
    final String registry;
    final GenericData data = new GenericData();
    final Map<Integer, GenericDatumReader<Object>> readers = new HashMap<>();

    AvroReader(String registry) {
      this.registry = registry;
      Stream.of(new Conversions.DecimalConversion(), new Conversions.UUIDConversion(),
          new TimeConversions.DateConversion(),
          new TimeConversions.TimeMillisConversion(), new TimeConversions.TimeMicrosConversion(),
          new TimeConversions.TimestampMillisConversion(), new TimeConversions.TimestampMicrosConversion())
          .forEach(data::addLogicalTypeConversion);
    }

    String literal(byte[] message) {
      try {
        int id = ByteBuffer.wrap(message).getInt(1);
        if (!readers.containsKey(id)) {
          String text = new ObjectMapper().readTree(URI.create(registry + "/schemas/ids/" + id).toURL()).get("schema").asText();
          var schema = new org.apache.avro.Schema.Parser().parse(text);
          readers.put(id, new GenericDatumReader<>(schema, schema, data));
        }
        var decoder = DecoderFactory.get().binaryDecoder(message, 5, message.length - 5, null);
        Object value = readers.get(id).read(null, decoder);
        if (message[0] != 0 || !decoder.isEnd()) {
          throw new IOException("the message is not one framed record");
        }
        return avroLiteral(value);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  static String avroLiteral(Object value) {
    if (value instanceof GenericRecord record) {
      return row(record.getSchema().getFields().stream().map(field -> avroLiteral(record.get(field.pos()))));
    } else if (value instanceof List<?> list) {
      return array(list.stream().map(Consumers::avroLiteral));
    }
    return scalar(value);
  }

  static String scalar(Object value) {
    if (value instanceof ByteBuffer buffer) {
      byte[] bytes = new byte[buffer.remaining()];
      buffer.duplicate().get(bytes);
      return scalar(bytes);
    } else if (value instanceof byte[] bytes) {
      return "\\x" + HexFormat.of().formatHex(bytes);
    } else if (value instanceof BigDecimal decimal) {
      return decimal.toPlainString();
    }
    return value == null ? null : value.toString();
  }

  static String row(Stream<String> fields) {
    return fields.map(field -> field == null ? "" : quote(field)).collect(Collectors.joining(",", "(", ")"));
  }

  static String array(Stream<String> elements) {
    return elements.map(element -> element == null ? "NULL" : quote(element)).collect(Collectors.joining(",", "{", "}"));
  }

  static String quote(String text) {
    return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }
}
