package envelope

import (
	"slices"
	"testing"

	"viewd/internal/plan"
)

func fuzzedTables() (tables []*plan.Table) {
	others := []string{"t text", "at timestamp", "j jsonb", "f float8", "b boolean", "raw bytea", "deep int @j.a.b", "o bigint #offset"}
	for _, envelope := range []plan.Envelope{plan.Upsert, plan.Append, plan.Diff, plan.Debezium, plan.Maxwell, plan.Canal} {
		table := tableOf(envelope, append([]string{"id int key", "n numeric key"}, others...)...)
		table.DeletePrefix = envelope.ReadsKeys()
		tables = append(tables, table)
	}
	for _, envelope := range []plan.Envelope{plan.Debezium, plan.Maxwell, plan.Canal} {
		table := tableOf(envelope, "id int key", "n numeric key @j.n")
		table.SourceTable = "d.t"
		tables = append(tables, table)
	}
	for _, keyFormat := range []plan.Format{plan.Text, plan.Int} {
		table := tableOf(plan.Upsert, "t text key", "id int")
		table.KeyFormat = keyFormat
		tables = append(tables, table)
	}
	return tables
}

// FuzzDecode checks that what a Decoder has read before never shows in its answer,
// that a bad message changes nothing, and that no message changes a key twice.
func FuzzDecode(f *testing.F) {
	f.Add(`{"id":1,"n":2.50}`, `{"ID":1,"t":"x","at":5,"j":{"a":[]}}`, `{"n":{"scale":1,"value":"GQ=="},"f":1e3,"b":0}`)
	f.Add(`{"id":1}`, `{"op":"c","after":{"id":1,"n":"1","t":"__debezium_unavailable_value"}}`, `null`)
	f.Add(`1`, `{"row":{"id":1,"n":1},"diff":2}`, `{"schema":{"fields":[{"field":"at","name":"io.debezium.time.Date"}]},"payload":{"id":1,"n":0,"at":1}}`)
	f.Add("\x00\x00\x00\x01", `{"op":"t","source":{"db":"d","table":"t"}}`, `{"id":1,"n":1,"J":{"A":{"b":1}}}`)
	f.Add(``, `{"database":"d","table":"t","type":"update","data":{"id":2,"n":1,"j":{"n":1}},"old":{"id":1}}`, `{"type":"table-alter","sql":"truncate partition"}`)
	f.Add(``, `{"database":"d","table":"t","type":"UPDATE","mysqlType":{},"data":[{"id":"2","n":"1","raw":"ÿ"},{"id":"1","n":"1.0","b":"2"}],"old":[{"id":"1"},{"id":"2"}]}`,
		`{"isDdl":true,"table":"t","type":"TRUNCATE","data":null}`)
	tables := fuzzedTables()
	f.Fuzz(func(t *testing.T, key, first, second string) {
		for _, table := range tables {
			used := NewDecoder(table)
			for _, value := range []string{first, second, first} {
				changes, err := used.Decode(messageOf(key, value), 0)
				got := describe(table, changes, err)
				if err != nil && changes != nil || repeatsKey(changes) {
					t.Fatalf("%s of %q gives %s", table.Envelope, value, got)
				}
				changes, err = NewDecoder(table).Decode(messageOf(key, value), 0)
				if want := describe(table, changes, err); got != want {
					t.Fatalf("%s of %q: a used decoder gives %s, a new one %s", table.Envelope, value, got, want)
				}
			}
		}
	})
}

func repeatsKey(changes []Change) bool {
	var keys []string
	for _, c := range changes {
		keys = append(keys, string(c.Key))
	}
	slices.Sort(keys)
	return len(slices.Compact(keys)) < len(changes)
}
