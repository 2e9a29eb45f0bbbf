package envelope

import (
	"fmt"
	"strings"
	"testing"

	"viewd/internal/plan"
	"viewd/internal/topic"
)

// workload is messages that one Decoder reads in turn.
type workload struct {
	name     string
	table    *plan.Table
	messages []*topic.Message
}

func workloads() []workload {
	const (
		key   = `{"id":48151623}`
		order = `{"id":48151623,"customer_id":420117,"status":"awaiting-shipment","total":1234.56,` +
			`"placed":1735689600123456,"note":"leave it with the neighbour, 2b"}`
		shuffled = `{"note":"leave it with the neighbour, 2b","total":1234.56,"id":48151623,` +
			`"placed":1735689600123456,"status":"awaiting-shipment","customer_id":420117}`
		source = `{"version":"3.0.0.Final","connector":"postgresql","name":"shop","ts_ms":1735689600123,"snapshot":"false",` +
			`"db":"shop","sequence":"[\"24023128\",\"24023184\"]","schema":"public","table":"orders","txId":7781,"lsn":24023184,"xmin":null}`
	)
	columns := []string{"id bigint key", "customer_id int", "status text", "total money", "placed timestamp", "note text"}
	event := func(order string) string {
		return fmt.Sprintf(`{"before":%s,"after":%[1]s,"source":%s,"op":"u","ts_ms":1735689600456,"transaction":null}`, order, source)
	}
	fields := strings.Repeat(`{"type":"string","optional":true,"field":"other"},`, 15) +
		`{"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"},"field":"total"}`
	wrapped := fmt.Sprintf(`{"schema":{"type":"struct","fields":[{"field":"before","fields":[%s]},{"field":"after","fields":[%[1]s]}]},"payload":%s}`,
		fields, event(strings.Replace(order, "1234.56", `"AeJA"`, 1)))
	of := func(name string, table *plan.Table, values ...string) workload {
		w := workload{name: name, table: table}
		for _, value := range values {
			w.messages = append(w.messages, messageOf(key, value))
		}
		return w
	}
	textKeyed := tableOf(plan.Upsert, columns...)
	textKeyed.KeyFormat = plan.Text
	return []workload{
		of("append", tableOf(plan.Append, append([]string{"id bigint"}, columns[1:]...)...), order),
		of("upsert", tableOf(plan.Upsert, columns...), order),
		of("upsert-two-columns-used", tableOf(plan.Upsert, columns[0], columns[1], columns[3]), order),
		of("upsert-changing-order", tableOf(plan.Upsert, columns...), order, shuffled),
		of("upsert-escapes", tableOf(plan.Upsert, columns...), strings.Replace(order, "2b", `\"2é\"`, 1)),
		of("tombstone", tableOf(plan.Upsert, columns...), null),
		of("diff", tableOf(plan.Diff, columns...), `{"row":`+order+`,"diff":-1}`),
		of("debezium", tableOf(plan.Debezium, columns...), event(order)),
		of("debezium-with-schema", tableOf(plan.Debezium, columns...), wrapped),
		of("maxwell", tableOf(plan.Maxwell, columns...), `{"database":"shop","table":"orders","type":"update","data":`+order+`,"old":{"total":1}}`),
		of("canal", tableOf(plan.Canal, columns...), `{"data":[`+order+`],"database":"shop","isDdl":false,"old":[{"id":48151623}],"table":"orders","type":"UPDATE"}`),
		of("path-and-metadata", tableOf(plan.Append, "id bigint @order.id", "gift text @order.gift", "at timestamp #timestamp"), `{"order":`+order+`}`),
		{"text-key", textKeyed, []*topic.Message{messageOf("48151623", order)}},
	}
}

func TestDecodeDoesNotAllocate(t *testing.T) {
	for _, w := range workloads() {
		decoder := NewDecoder(w.table)
		allocations := testing.AllocsPerRun(100, func() {
			for _, m := range w.messages {
				if changes, err := decoder.Decode(m, 0); len(changes) != 1 {
					t.Fatalf("%s gives %v, %v", w.name, changes, err)
				}
			}
		})
		if allocations != 0 {
			t.Errorf("%s allocates %v times", w.name, allocations)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	for _, w := range workloads() {
		b.Run(w.name, func(b *testing.B) {
			decoder, next := NewDecoder(w.table), 0
			b.ReportAllocs()
			for b.Loop() {
				if changes, err := decoder.Decode(w.messages[next], 0); len(changes) != 1 {
					b.Fatal(changes, err)
				}
				if next++; next == len(w.messages) {
					next = 0
				}
			}
			b.ReportMetric(float64(len(w.messages[0].Value)), "bytes/value")
		})
	}
}
