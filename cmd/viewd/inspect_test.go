package main

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"viewd/internal/kafkatest"
)

func connectEvent(after string) string {
	return `{"schema":{"type":"struct","fields":[{"field":"after","type":"struct","fields":[{"field":"id","type":"int32"},
		{"field":"total","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2","connect.decimal.precision":"8"}},
		{"field":"at","type":"int64","name":"io.debezium.time.MicroTimestamp"},
		{"field":"days","type":"array","items":{"type":"int32","name":"io.debezium.time.Date"}}]}]},
		"payload":{"op":"c","before":null,"after":` + after + `,"source":{"schema":"public","table":"t"}}}`
}

// What inspect prints must pass check, and read the topic into the expected rows.
func TestInspectPrintsATableThatReadsTheTopic(t *testing.T) {
	brokers := []string{kafkatest.Embedded(t).Addr()}
	client := kafkatest.NewClient(t, brokers)
	for name, c := range map[string]struct {
		messages      [][2]string
		printed, rows []string
	}{
		"upsert": {
			[][2]string{{`{"id":1}`, `{"Price":1.50,"order":"2030-01-02"}`}, {`{"id":2}`, `{"Price":2,"tags":["a"],"n":null}`}, {`{"id":2}`, ``}},
			[]string{`"Price" numeric,`, `"order" date, -- by the look`, "tags text[],", "n text, -- no value", "PRIMARY KEY (id)", "'upsert'"},
			[]string{`{"Price":1.50,"order":"2030-01-02","tags":null,"n":null,"id":1}`},
		},
		"append": {
			[][2]string{{``, `{"at":1900000000000,"x":1,"system_user":{"a":1}}`}, {``, `{"x":"one"}`}},
			[]string{"at bigint, -- if this is a time since 1970: timestamp OPTIONS (unit 'ms')", "x text, -- strings and other", "'append'"},
			[]string{`{"at":1900000000000,"x":"1","system_user":{"a"`, `{"at":null,"x":"one","system_user":null}`},
		},
		"diff": {
			[][2]string{{``, `{"row":{"a":true},"diff":2}`}}, []string{"a boolean\n", "'diff'"}, []string{`{"a":true},"diff":2`},
		},
		"debezium with a schema": {
			[][2]string{{`{"id":1}`, connectEvent(`{"id":1,"total":"BM4=","at":1000001,"days":[1]}`)}},
			[]string{"id integer,\n", "total numeric(8,2),\n", "at timestamp(6),\n", "days date[],\n", "PRIMARY KEY (id)", "'debezium'"},
			[]string{`{"id":1,"total":12.30,"at":"1970-01-01T00:00:01.000001","days":["1970-01-02"]}`},
		},
		"debezium without": {
			[][2]string{{``, `{"op":"r","after":{"total":"BM4=","id":1}}`}, {``, `{"op":"m","source":{}}`}},
			[]string{`total text, -- if "BM4=" is base64`, "-- The primary key is a guess", "PRIMARY KEY (id)"},
			[]string{`{"total":"BM4=","id":1}`},
		},
		"maxwell": {
			[][2]string{
				{`{"database":"d","table":"t","pk.k":1}`, `{"database":"d","table":"t","type":"insert","data":{"id":5,"k":1}}`},
				{`["d","u",[{"z":1}]]`, `{"database":"d","table":"u","type":"insert","data":{"y":1,"z":1}}`},
			},
			[]string{"PRIMARY KEY (k)", "'maxwell', source_table = 'd.t'", "CREATE TABLE u (", "PRIMARY KEY (z)"}, []string{`{"id":5,"k":1}`},
		},
		"canal": {
			[][2]string{{``, `{"database":"d","table":"t","type":"INSERT","isDdl":false,"pkNames":["k"],
				"mysqlType":{"k":"int(11)","p":"decimal(5,2)"},"data":[{"k":"1","p":"2.5"},{"k":"2","p":null}]}`}},
			[]string{"k bigint,\n", "p numeric(5,2),\n", "PRIMARY KEY (k)", "'canal'"}, []string{`{"k":1,"p":2.50}`, `{"k":2,"p":null}`},
		},
		"text keys": {
			[][2]string{{`ab`, `{"n":1,"sku":"ab"}`}}, []string{"PRIMARY KEY (sku)", "key_format = 'text'", "If keys only choose"}, []string{`{"n":1,"sku":"ab"}`},
		},
		"long keys": {
			[][2]string{{"\x00\x00\x00\x00\x00\x00\x01\x00", `{"n":1}`}}, []string{"key_format = 'int'", "made up"}, []string{`{"n":1,"message_key":256}`},
		},
		"awkward text": {
			[][2]string{{``, `{"a\"\n\u001b; --":"{\n\"*/\":1}","":1,"` + strings.Repeat("x", 64) + `":2}`}},
			[]string{`U&"a\+000022\+00000A\+00001B; --" text -- if "{\n\"*/\":1}" is JSON`, `The field "" is left out`, `xx"... is left out`},
			[]string{`{"a\"\n\u001b; --":"{\n\"*/\":1}"}`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			topic, lines := kafkatest.Name("in")+".t", ""
			client.Create(topic, 1)
			for _, m := range c.messages {
				client.Produce(kafkatest.Record(topic, m[0], m[1]))
				encode := base64.StdEncoding.EncodeToString
				lines += fmt.Sprintf(`{"topic":%q,"key_base64":%q,"payload_base64":%q}`+"\n", topic, encode([]byte(m[0])), encode([]byte(m[1])))
			}
			ddl := viewd(t, "inspect", "--brokers", brokers[0], topic).exits(exitDone).stdout.String()
			contains(t, ddl, c.printed...)
			path := write(t, t.TempDir(), "t.sql", ddl+"CREATE MATERIALIZED VIEW v WITH (envelope = 'diff') AS SELECT * FROM t")
			viewd(t, "check", path).exits(exitDone)
			replayed := begin(t, strings.NewReader(lines), "replay", path).exits(exitDone).stdout.String()
			contains(t, replayed, c.rows...)
			equal(t, strings.Count(replayed, `"topic":"v"`), len(c.rows))
		})
	}
}

func TestInspectSamplesCommittedMessagesAtBothEnds(t *testing.T) {
	brokers := []string{kafkatest.Embedded(t).Addr()}
	client, dir := kafkatest.NewClient(t, brokers), t.TempDir()
	topic, txn := client.Topic(1), client.Begin()
	for _, field := range []string{"head", "middle", "middle", "tail"} {
		txn.Produce(kafkatest.Record(topic, "", `{"`+field+`":1}`))
	}
	txn.Commit()
	txn.Produce(kafkatest.Record(topic, "", `{"aborted":1}`))
	txn.Abort()
	txn.Produce(kafkatest.Record(topic, "", `{"undecided":1}`))
	write(t, dir, "viewd.yaml", fmt.Sprintf("name: no_sql_yet\nkafka:\n  brokers: [%q]\n", brokers[0]))
	for limit, columns := range map[string]string{"2": "(\n  head bigint,\n  tail bigint\n)", "50": "(\n  head bigint,\n  middle bigint,\n  tail bigint\n)"} {
		contains(t, viewd(t, "inspect", "--config", dir, "--limit", limit, topic).exits(exitDone).stdout.String(), columns)
	}
}

func TestInspectSaysWhatItCannotRead(t *testing.T) {
	brokers := []string{kafkatest.Embedded(t).Addr()}
	client := kafkatest.NewClient(t, brokers)
	inspect := func(args ...string) *call {
		return viewd(t, append([]string{"inspect", "--brokers", brokers[0]}, args...)...)
	}
	holding := func(values ...string) string {
		topic := client.Topic(2)
		for _, value := range values {
			client.Produce(kafkatest.Record(topic, "1", value))
		}
		return topic
	}
	inspect(holding("\x00\x00\x00\x00\x07\x02")).exits(exitFailed, "Avro and Protobuf", "--registry")
	inspect(holding("a,b\x1b")).exits(exitFailed, `not JSON objects`, `"a,b\x1b"`)
	inspect(holding()).exits(exitFailed, "no committed messages")
	inspect(holding("")).exits(exitFailed, "has a row")
	for range 2 {
		inspect("absent").exits(exitFailed, "absent", "does not exist")
	}
	mixed := inspect(holding(`{"a":1}`, `{"a":1}`, `[]`, `{"row":{},"diff":1}`)).exits(exitDone).stdout.String()
	contains(t, mixed, "-- Values that are not JSON objects: 1", "-- Values in another envelope: 1")
	inspect().exits(exitMistake, "needs a TOPIC")
	inspect("a b").exits(exitMistake, "cannot be the name")
	inspect("--limit", "0", "t").exits(exitMistake, "--limit must be")
	inspect("--config", t.TempDir(), "t").exits(exitMistake, "not both")
	viewd(t, "inspect", "--config", t.TempDir(), "t").exits(exitMistake, "viewd.yaml")
	viewd(t, "inspect", "--brokers", "no-port", "t").exits(exitMistake, "host:port")
}
