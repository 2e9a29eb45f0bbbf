package viewd.bench;

import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.ScalarFunction;

/** What the queries need beyond SQL. Both work on Flink's internal strings, which spares a conversion. */
public final class Functions {
    private Functions() {}

    /** The side table of q13, held in memory as a fully cached look-up source would hold it. So no bid is stored. */
    public static final class SideLabel extends ScalarFunction {
        private transient StringData[] labels;

        @Override
        public void open(FunctionContext context) {
            labels = new StringData[10_000];
            for (int id = 0; id < labels.length; id++) {
                labels[id] = StringData.fromString("item " + id);
            }
        }

        public @DataTypeHint(value = "STRING", bridgedTo = StringData.class) StringData eval(Long id) {
            return labels[id.intValue()];
        }
    }

    /** Counts an ASCII character. */
    public static final class CountChar extends ScalarFunction {
        public int eval(@DataTypeHint(value = "STRING", bridgedTo = StringData.class) StringData text, String character) {
            int count = 0;
            for (byte b : text.toBytes()) {
                count += b == character.charAt(0) ? 1 : 0;
            }
            return count;
        }
    }
}
