package envelope

import (
	"testing"

	"viewd/internal/plan"
	"viewd/internal/topic"
)

func TestTextKeys(t *testing.T) {
	table := tableOf(plan.Upsert, "name text key", "v int")
	table.KeyFormat = plan.Text
	run(t, table,
		step{`"é"`, `{"v":1}`, `put ["\"é\""] [1]`},
		step{`null`, null, `delete ["null"]`},
		step{``, `{}`, `put [""] [null]`},
		step{null, `{"name":"a"}`, `put ["a"] [null]`},
		step{`a`, `{"name":"b"}`, `!name: disagrees`},
		step{"\xff", `{}`, `!: not UTF-8`},
	)
	table = tableOf(plan.Debezium, "id money key unused")
	table.KeyFormat, table.DecimalEncoding = plan.Text, plan.DecimalBase64
	run(t, table,
		step{`12.3`, `{"op":"c","after":{"id":"BM4="}}`, `put [12.3]`},
		step{``, `{"op":"c","after":{"id":"BM4="}}`, `put [12.3]`},
		step{`twelve`, null, `!id: in the message key`},
	)
}

func TestIntKeys(t *testing.T) {
	table := tableOf(plan.Upsert, "id int key")
	table.KeyFormat = plan.Int
	run(t, table,
		step{"\x00\x00\x01\x02", `{"id":258}`, `put [258]`},
		step{"\xff\xfe", null, `delete [-2]`},
		step{"\xff\xff\xff\xfe", null, `delete [-2]`},
		step{"\xff\xff\xff\xff\xff\xff\xff\xfe", null, `delete [-2]`},
		step{null, `{"id":3}`, `put [3]`},
		step{"\x00\x00\x00\x01\x00\x00\x00\x00", null, `!id: out of range`},
		step{"258", `{"id":258}`, `!: not 3`},
	)
}

func TestPaths(t *testing.T) {
	const schema = `{"schema":{"fields":[{"field":"to","fields":[{"field":"fee","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"1"}}]}]},"payload":`
	run(t, tableOf(plan.Append, "zip int @to.place.zip", "fee numeric @to.fee", "who text @userName"),
		step{null, `{"to":{"place":{"zip":7},"fee":1},"userName":"a","who":"b","zip":8}`, `add [] [7 1 "a"] times 1`},
		step{null, `{"TO":{"Place":{"ZIP":7}},"username":"a"}`, `add [] [7 null "a"] times 1`},
		step{null, `{"to":{"place":null},"TO":{"fee":1}}`, `add [] [null null null] times 1`},
		step{null, `{}`, `add [] [null null null] times 1`},
		step{null, schema + `{"to":{"fee":"GQ=="}}}`, `add [] [null 2.5 null] times 1`},
		step{null, `{"to":{"place":[{"zip":7}]}}`, `!zip: not an object <[{"zip":7}]>`},
		step{null, `{"To":{},"TO":{}}`, `!zip: several fields`},
	)
	run(t, tableOf(plan.Upsert, "user int key @user.id", "city text @home.city"),
		step{`{"user":{"id":1}}`, null, `delete [1]`},
		step{`{"user":1}`, null, `delete [1]`},
		step{`1`, `{"user":{"id":2}}`, `!user: disagrees`},
		step{null, `{"user":{"id":1},"home":"__debezium_unavailable_value"}`, `patch [1] [null] keeping [0]`},
	)
	run(t, tableOf(plan.Append, "id int @after.id", "was int @before.id"), step{null, `{"op":"c","after":{"id":1}}`, `add [] [1 null] times 1`})
}

func TestMetadata(t *testing.T) {
	table := tableOf(plan.Upsert, "p int key #partition", "o bigint key #offset", "at timestamp #timestamp", "ms bigint #timestamp")
	const value = `{"schema":{"fields":[{"field":"at","name":"io.debezium.time.Date"}]},"payload":{"p":9,"at":9}}`
	decoder := NewDecoder(table)
	for timestamp, want := range map[int64]string{1500: `put [3 4294967296] ["1970-01-01T00:00:01.5" 1500]`, -1: `put [3 4294967296] [null null]`} {
		changes, err := decoder.Decode(&topic.Message{Offset: 1 << 32, Timestamp: timestamp, Key: []byte("junk"), Value: []byte(value)}, 3)
		if got := describe(table, changes, err); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
