package envelope

import (
	"testing"

	"viewd/internal/plan"
)

// event is a step whose value is an event of the table depot.bins, with a key that must not be read.
func event(kind, fields, want string) step {
	return step{`junk`, `{"database":"depot","table":"bins","type":"` + kind + `"` + fields + `}`, want}
}

func TestMaxwell(t *testing.T) {
	run(t, tableOf(plan.Maxwell, "site text key", "bin int key", "at timestamp"),
		event("insert", `,"data":{"site":"n","bin":1,"at":"2031-02-03 04:05:06"}`, `put ["n" 1] ["2031-02-03T04:05:06"]`),
		event("bootstrap-insert", `,"data":{"site":"__debezium_unavailable_value","BIN":1}`, `put ["__debezium_unavailable_value" 1] [null]`),
		event("update", `,"data":{"site":"n","bin":1},"old":{"at":"0000-00-00 00:00:00"}`, `put ["n" 1] [null]`),
		event("update", `,"data":{"site":"n","bin":2},"old":{"bin":1}`, `delete ["n" 1]; put ["n" 2] [null]`),
		event("update", `,"data":{"site":"n","bin":2},"old":{"site":"n","bin":2.0}`, `put ["n" 2] [null]`),
		event("delete", `,"data":{"site":"n","bin":2,"at":"0000-00-00"}`, `delete ["n" 2]`),
		event("bootstrap-start", `,"data":{}`, ``),
		event("bootstrap-complete", `,"data":{}`, ``),
		event("table-alter", `,"old":{"columns":[]},"def":{},"sql":"ALTER TABLE bins ADD x int"`, ``),
		step{null, `{"type":"database-create","database":"depot"}`, ``},
		event("table-truncate", ``, `prefix []`),

		event("table-alter", `,"sql":"alter table bins Truncate\npartition p0"`, `!: truncated partition`),
		event("table-alter", `,"sql":"ALTER TABLE bins /*!50500 TRUNCATE /* old */ -- all\n PARTITION p0 */"`, `!: truncated partition`),
		event("table-alter", `,"sql":"ALTER TABLE bins COMMENT 'don\\'t truncate partition p0' # truncate partition"`, ``),
		event("update", `,"data":{"site":"n","bin":2,"at":"0000-00-00 00:00:00"},"old":{"bin":1}`, `!at: zero date`),
		event("update", `,"data":{"site":"n","bin":2},"old":{"bin":null}`, `!bin: NULL`),
		event("update", `,"data":{"site":"n","bin":2},"old":[{"bin":1}]`, `!: "old" must be an object`),
		event("delete", `,"data":{"site":"n"}`, `!bin: missing`),
		event("insert", ``, `!: "data" must be the row`),
		event("merge", `,"data":{"site":"n","bin":1}`, `!: no "type" "merge"`),
		event("INSERT", `,"data":[]`, `!: envelope = 'canal'`),
		step{null, `{"site":"n","bin":1,"type":"truncate"}`, `!: must name its table`},
		step{null, `{"site":"n","bin":1}`, `!: envelope = 'upsert'`},
		step{`{"site":"n","bin":1}`, null, `!: deletes nothing`},
	)
}

func TestCanal(t *testing.T) {
	run(t, tableOf(plan.Canal, "id int key", "v text"),
		event("INSERT", `,"data":[{"id":"2","v":"b"}, {"id":"1","v":"a"}],"old":null`, `put [1] ["a"]; put [2] ["b"]`),
		event("DELETE", `,"data":[{"id":"1"},{"id":"2"},{"id":"1"}]`, `delete [1]; delete [2]`),
		event("INSERT", `,"data":[]`, ``),
		event("UPDATE", `,"data":[{"id":"1","v":"z"},{"id":"1","v":"a"}],"old":[{"v":"y"},{"v":"z"}]`, `put [1] ["a"]`),
		event("UPDATE", `,"data":[{"id":"2","v":"a"},{"id":"1","v":"b"}],"old":[{"id":"1"},{"id":"2"}]`, `put [1] ["b"]; delete [2]`),
		event("UPDATE", `,"data":[{"id":"2","v":"a"},{"id":"3","v":"b"}],"old":[{"id":"1"},{"id":"2"}]`, `delete [1]; delete [2]; put [3] ["b"]`),
		event("UPDATE", `,"data":[{"id":"3","v":"b"},{"id":"2","v":"a"}],"old":[{"id":"2"},{"id":"1"}]`, `delete [1]; put [2] ["a"]; put [3] ["b"]`),
		event("UPDATE", `,"data":[{"id":"2"},{"id":"5"}],"old":[{"id":"1"},null]`, `delete [1]; put [2] [null]; put [5] [null]`),
		event("UPDATE", `,"data":[{"id":"1"},{"id":"2"}],"old":[{"v":"a"}]`, `put [1] [null]; put [2] [null]`),
		event("TRUNCATE", `,"isDdl":true,"data":null`, `prefix []`),
		event("ERASE", `,"isDdl":true,"data":null`, ``),
		event("QUERY", `,"isDdl":false,"data":null,"sql":"UPDATE bins SET v = 1"`, ``),

		event("ALTER", `,"isDdl":true,"sql":"ALTER TABLE bins TRUNCATE PARTITION p0"`, `!: truncated partition`),
		event("UPDATE", `,"isDdl":false,"data":null,"sql":"UPDATE bins SET v = 1"`, `!: must be an array of rows`),
		event("UPDATE", `,"data":[{"id":"1"},{"id":"2"}],"old":[{"id":"3"}]`, `!: of which row is not known`),
		event("UPDATE", `,"data":[{"id":"1"}],"old":[{},{"id":"3"}]`, `!: of which row is not known`),
		event("UPDATE", `,"data":[{"id":"1"}],"old":[3]`, `!: <3>`),
		event("UPDATE", `,"data":[{"id":"1"}],"old":{"id":"3"}`, `!: "old" must be an array`),
		event("INSERT", `,"data":[{"id":"1"},{"id":"x"}]`, `!id: <x>`),
		event("INSERT", `,"data":[{"id":"1"},null]`, `!: must be a row`),
		event("MERGE", `,"isDdl":false,"data":[{"id":"1"}]`, `!: "MERGE"`),
		event("insert", `,"data":{"id":1}`, `!: envelope = 'maxwell'`),
		step{null, `{"id":1,"type":"bolt"}`, `!: envelope = 'upsert'`},
	)
}

func TestCanalStrings(t *testing.T) {
	const typed = `,"mysqlType":{"raw":"blob"}`
	run(t, tableOf(plan.Canal, "id bigint key", "on boolean", "cost money", "raw bytea"),
		event("INSERT", `,"data":[{"id":"9007199254740993","on":"-3","cost":"1.5","raw":"AQI="}]`, `put [9007199254740993] [true 1.50 "\\x0102"]`),
		event("INSERT", typed+`,"data":[{"id":"1","on":"0","raw":"\\x\u0000ÿ"}]`, `put [1] [false null "\\x5c7800ff"]`),
		event("INSERT", typed+`,"data":[{"id":"1","raw":"€"}]`, `!raw: U+00FF`),
	)
}

func TestSourceTable(t *testing.T) {
	for name, want := range map[string]bool{
		"bins": true, "depot.bins": true, "Bins": false, "ins": false, "cabins": false, "pot.bins": false, "x.depot.bins": false, "depot": false,
	} {
		ours := func(result string) string { return map[bool]string{true: result}[want] }
		for envelope, steps := range map[plan.Envelope][]step{
			plan.Maxwell: {
				{null, `{"database":"depot","table":"","type":"insert","data":{"id":1}}`, `!: does not name its table`},
				event("insert", `,"data":{"id":1}`, ours(`put [1]`)), event("insert", `,"data":{}`, ours(`!id: missing`)),
			},
			plan.Canal: {event("INSERT", `,"data":[{"id":1}]`, ours(`put [1]`)), event("TRUNCATE", ``, ours(`prefix []`))},
			plan.Debezium: {
				{`1`, `{"op":"d","source":{"db":"depot","table":"bins"}}`, ours(`delete [1]`)},
				{null, `{"op":"t","source":{"db":"main","schema":"depot","table":"bins"}}`, ours(`prefix []`)},
				{`1`, `{"schema":{},"payload":{"op":"c","after":{},"source":{"db":"depot","schema":"s","table":"bins"}}}`, ours(`put [1]`)},
				{`{"id":1,"__dbz__physicalTableIdentifier":"srv.depot.bins"}`, null, ours(`delete [1]`)},
				{`{"id":1}`, null, ``},
				{`junk`, null, ``},
				{null, `{"op":"m"}`, ``},
				{`1`, `{"op":"d"}`, `!: does not name its table`},
			},
		} {
			table := tableOf(envelope, "id int key")
			table.SourceTable = name
			run(t, table, steps...)
		}
	}
	table := tableOf(plan.Debezium, "id int key")
	table.SourceTable = "main.depot.bins"
	run(t, table,
		step{`1`, `{"op":"d","source":{"db":"main","schema":"depot","table":"bins"}}`, `delete [1]`},
		step{`1`, `{"op":"d","source":{"db":"main","table":"depot.bins"}}`, `delete [1]`},
		step{`1`, `{"op":"d","source":{"db":"spare","schema":"depot","table":"bins"}}`, ``},
		step{`1`, `{"op":"d","source":{"db":"main","schema":"yard","table":"bins"}}`, ``},
		step{`1`, `{"op":"d","source":{"table":"bins"}}`, `!: names a database`},
	)
}
