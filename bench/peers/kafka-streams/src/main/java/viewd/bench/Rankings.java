package viewd.bench;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KTable;

/**
 * Each customer's largest orders. Any of them may be deleted, so the aggregate has to keep all the group's orders. It is a
 * sorted array, with one number for each: the negated amount above the id.
 */
final class Rankings {
    private static final int TOP = 10;

    private Rankings() {}

    static void largest(Shop shop) {
        shop.publish(changes(shop, 1).toStream()
                .filter((customer, change) -> change[0] == 0 || amount(change[1]) != (change.length > 2 ? amount(change[2]) : 0))
                .map((customer, change) -> Shop.row("\"customer_id\":" + customer, change[0] == 0 ? null : "\"largest\":" + amount(change[1]))));
    }

    static void topTen(Shop shop) {
        shop.publish(changes(shop, TOP).toStream().flatMap((customer, change) -> {
            long[] now = Arrays.copyOfRange(change, 1, 1 + (int) change[0]);
            long[] before = Arrays.copyOfRange(change, 1 + now.length, change.length);
            List<KeyValue<byte[], byte[]>> rows = new ArrayList<>();
            for (long order : before) {
                if (Arrays.stream(now).noneMatch(kept -> (int) kept == (int) order)) {
                    rows.add(Shop.row(key(customer, order), null));
                }
            }
            for (long order : now) {
                if (Arrays.binarySearch(before, order) < 0) {
                    rows.add(Shop.row(key(customer, order), "\"amount\":" + amount(order)));
                }
            }
            return rows;
        }));
    }

    /** Gives, for each change of a group, the number of its leading orders, those orders, and the ones that led before. */
    private static KTable<Long, long[]> changes(Shop shop, int leading) {
        return shop.table("orders")
                .groupBy((key, order) -> {
                    long[] fields = Shop.numbers(order, "id", "customer_id", "amount");
                    return KeyValue.pair(fields[1], -fields[2] << 32 | fields[0]);
                }, Grouped.with("by-customer", Serdes.Long(), Serdes.Long()))
                .aggregate(() -> new long[0], Rankings::add, Rankings::remove, shop.store("ranked", Serdes.Long(), Shop.NUMBERS))
                .toStream()
                .mapValues(orders -> Arrays.copyOf(orders, Math.min(leading, orders.length)))
                .groupByKey(Grouped.with(Serdes.Long(), Shop.NUMBERS))
                .aggregate(() -> new long[1], (customer, now, last) -> {
                    long[] change = new long[1 + now.length + (int) last[0]];
                    change[0] = now.length;
                    System.arraycopy(now, 0, change, 1, now.length);
                    System.arraycopy(last, 1, change, 1 + now.length, (int) last[0]);
                    return change;
                }, shop.store("published", Serdes.Long(), Shop.NUMBERS).withCachingDisabled());
    }

    private static long[] add(Long customer, Long order, long[] orders) {
        int at = -Arrays.binarySearch(orders, order) - 1;
        long[] more = Arrays.copyOf(orders, orders.length + 1);
        System.arraycopy(orders, at, more, at + 1, orders.length - at);
        more[at] = order;
        return more;
    }

    private static long[] remove(Long customer, Long order, long[] orders) {
        int at = Arrays.binarySearch(orders, order);
        long[] fewer = Arrays.copyOf(orders, orders.length - 1);
        System.arraycopy(orders, at + 1, fewer, at, fewer.length - at);
        return fewer;
    }

    private static long amount(long order) {
        return -(order >> 32);
    }

    private static String key(long customer, long order) {
        return "\"customer_id\":" + customer + ",\"id\":" + (int) order;
    }
}
