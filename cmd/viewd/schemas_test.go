package main

import (
	"encoding/base64"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"viewd/internal/kafkatest"
	"viewd/internal/registry"
	"viewd/internal/registry/embedded"
	"viewd/internal/registry/registrytest"
)

const (
	itemAvro  = `{"type":"record","name":"Item","fields":[{"name":"g","type":"string"},{"name":"n","type":"int"}%s]}`
	itemProto = `syntax = "proto3"; import "google/protobuf/timestamp.proto"; message Item { string g = 1; int32 n = 2; google.protobuf.Timestamp at = 3; }`
)

func framed(id int32, body string) string {
	return string(registry.AppendFrame(nil, registry.Number(id))) + body
}

// itemRegistry has, as 1 to 5: a key, an item, one with a field more, one without n, and one in Protobuf.
func itemRegistry(t *testing.T) *registrytest.Registry {
	server := registrytest.Start(t)
	for _, text := range []string{
		`{"type":"record","name":"Key","fields":[{"name":"id","type":"int"}]}`, fmt.Sprintf(itemAvro, ""),
		fmt.Sprintf(itemAvro, `,{"name":"on","type":["null",{"type":"int","logicalType":"date"}]}`),
		`{"type":"record","name":"Item","fields":[{"name":"g","type":"string"}]}`,
	} {
		server.Add("items", embedded.Schema{Text: text})
	}
	server.Add("other", embedded.Schema{Type: registry.Protobuf, Text: itemProto})
	return server
}

func (f *fixture) readAs(options string) {
	write(f.t, f.dir, "views.sql", fmt.Sprintf(`CREATE TABLE items (id int PRIMARY KEY, g text, n int) WITH (topic = '%s', %s);
		CREATE MATERIALIZED VIEW sums WITH (topic = '%s', partitions = 1) AS SELECT g, sum(n) AS n FROM items GROUP BY g;`, f.input, options, f.output))
}

func (f *fixture) useRegistry(url string) {
	f.configure(freePort)
	settings, err := os.ReadFile(filepath.Join(f.dir, "viewd.yaml"))
	must(f.t, err)
	write(f.t, f.dir, "viewd.yaml", fmt.Sprintf("%sregistry: {url: %q}\n", settings, url))
}

func (f *fixture) putFramed(id byte, schema int32, body string) {
	f.Produce(kafkatest.Record(f.input, framed(1, string([]byte{2 * id})), framed(schema, body)))
}

func TestARegistryThatIsDownIsWaitedFor(t *testing.T) {
	t.Parallel()
	server, f := itemRegistry(t), newFixture(t, kafkatest.Brokers(t))
	dead := kafkatest.Name("dead")
	f.Create(f.input, 1)
	f.readAs("format = 'avro', on_error = 'dead_letter', dead_letter_topic = '" + dead + "'")
	viewd(t, "run", f.dir).exits(exitMistake, "must set registry.url")
	f.useRegistry(server.URL)
	f.putFramed(1, 2, "\x02a\x04")
	running := viewd(t, "run", f.dir)
	running.awaitReady()
	_, metrics := running.get("/metrics")
	contains(t, metrics, "\nviewd_registry_waiting 0\n")

	server.FailWith(http.StatusServiceUnavailable)
	f.putFramed(2, 3, "\x02a\x06\x00")
	running.find(&running.stderr, `(waiting for the schema registry.*schema 3.*503)`)
	_, metrics = running.get("/metrics")
	contains(t, metrics, "\nviewd_registry_waiting 1\n")
	running.stop()
	running.exits(exitDone)
	equal(t, f.published(), `{"g":"a","n":2}`)

	f.putFramed(3, 4, "\x02a")
	f.putFramed(4, 99, "")
	waiting := viewd(t, "run", "--once", f.dir)
	waiting.find(&waiting.stderr, `(waiting for the schema registry)`)
	server.FailWith(0)
	waiting.exits(exitDone, "answers again")
	equal(t, f.published(), `{"g":"a","n":2} {"g":"a","n":5}`)
	letters := f.Read(dead)
	if equal(t, len(letters), 2); len(letters) == 2 {
		contains(t, fmt.Sprintf("%s", letters[0].Headers), `schema 4 has no field "n"`)
		contains(t, fmt.Sprintf("%s", letters[1].Headers), "the registry does not have schema 99")
	}
}

func TestVerifyAndPlanTakeAvroInAndOut(t *testing.T) {
	t.Parallel()
	server, f := itemRegistry(t), newFixture(t, kafkatest.Brokers(t))
	declare := func(group string) {
		write(t, f.dir, "views.sql", fmt.Sprintf(`CREATE TABLE items (id int PRIMARY KEY, g text, n int) WITH (topic = '%s', format = 'avro');
			CREATE MATERIALIZED VIEW sums WITH (topic = '%s', format = 'avro') AS SELECT %s AS g, sum(n) FROM items GROUP BY 1;
			CREATE MATERIALIZED VIEW diffs WITH (topic = '%[2]s.diffs', format = 'avro', envelope = 'diff') AS SELECT n FROM items;`, f.input, f.output, group))
	}
	f.Create(f.input, 1)
	f.useRegistry(server.URL)
	declare("g")
	for _, body := range []string{"\x02a\x04", "\x02b\x06"} {
		f.putFramed(1, 2, body)
		viewd(t, "run", "--once", f.dir).exits(exitDone)
	}
	viewd(t, "verify", "--strict", f.dir).exits(exitDone)

	requests := server.Requests()
	contains(t, viewd(t, "plan", f.dir).exits(exitDone).stdout.String(), "keep  table items", "keep  view sums", "keep  view diffs")
	declare("length(g)")
	contains(t, viewd(t, "plan", f.dir).exits(exitFailed).stdout.String(), "refuse  view sums", "new topic")
	equal(t, server.Requests(), requests)
}

func TestReplayAndDevReadTheSchemaFolder(t *testing.T) {
	t.Parallel()
	server, f := itemRegistry(t), &fixture{t: t, dir: t.TempDir(), name: "p", brokers: []string{"127.0.0.1:1"}, input: "in", output: "out"}
	f.readAs("format = 'protobuf', key_format = 'avro'")
	f.useRegistry(server.URL)
	key, value := framed(1, "\x02"), framed(5, "\x00\x0a\x01a\x10\x07")
	line := fmt.Sprintf(`{"topic":"in","key_base64":%q,"payload_base64":%q}`, base64.StdEncoding.EncodeToString([]byte(key)), base64.StdEncoding.EncodeToString([]byte(value)))
	begin(t, strings.NewReader(line), "replay", f.dir).exits(exitFailed, "1.avsc", "--fetch-schemas")
	equal(t, server.Requests(), 0)
	must(t, os.Mkdir(filepath.Join(f.dir, "tests"), 0o700))
	write(t, f.dir, "tests/a.in.jsonl", line)
	viewd(t, "test", "--update", "--fetch-schemas", f.dir).exits(exitDone)

	server.FailWith(http.StatusInternalServerError)
	viewd(t, "test", f.dir).exits(exitDone)
	contains(t, begin(t, strings.NewReader(line), "replay", filepath.Join(f.dir, "views.sql")).exits(exitDone).stdout.String(), `{"g":"a","n":7}`)

	dev := viewd(t, "dev", "--listen", freePort, "--registry-listen", freePort, f.dir)
	producer := registrytest.Registry{URL: dev.find(&dev.stdout, `registry is at (\S+)\. `)}
	id, err := producer.Client(t, slog.New(slog.DiscardHandler)).Register(t.Context(), "in-key", registry.Avro, `"int"`)
	must(t, err)
	f.Client = kafkatest.NewClient(t, []string{dev.find(&dev.stdout, `broker is at (\S+)\. `)})
	dev.awaitReady()
	f.Produce(kafkatest.Record("in", framed(id, "\x02"), value))
	dev.await("the sum", func() bool { return f.published() == `{"g":"a","n":7}` })
	dev.stop()
	dev.exits(exitDone)
	equal(t, server.Requests(), 2)
}

func TestInspectReadsSchemas(t *testing.T) {
	t.Parallel()
	server, brokers := itemRegistry(t), kafkatest.Brokers(t)
	for want, messages := range map[string][][2]string{
		"  n integer,\n  \"on\" date OPTIONS (missing 'null'),\n  id integer,\n  PRIMARY KEY (id)\n": {
			{framed(1, "\x02"), framed(2, "\x02a\x04")}, {framed(1, "\x04"), framed(3, "\x02a\x04\x00")},
		},
		"format = 'protobuf', key_format = 'text'": {{"a", framed(5, "\x00\x0a\x01a")}},
		"format = 'avro', key_format = 'int'":      {{"\x00\x00\x00\x00\x00\x00\x00\x02", framed(2, "\x02a\x04")}},
		"format = 'avro', key_format = 'json'":     {{`{"id":1}`, framed(2, "\x02a\x04")}},
		"'upsert', key_format = 'avro'":            {{framed(1, "\x02"), `{"g":"a"}`}},
	} {
		f, lines := newFixture(t, brokers), ""
		f.Create(f.input, 1)
		f.useRegistry(server.URL)
		for _, m := range messages {
			f.Produce(kafkatest.Record(f.input, m[0], m[1]))
			lines += fmt.Sprintf(`{"topic":%q,"key_base64":%q,"payload_base64":%q}`+"\n", f.input,
				base64.StdEncoding.EncodeToString([]byte(m[0])), base64.StdEncoding.EncodeToString([]byte(m[1])))
		}
		ddl := viewd(t, "inspect", "--config", f.dir, f.input).exits(exitDone).stdout.String()
		contains(t, ddl, want)
		equal(t, viewd(t, "inspect", "--brokers", brokers[0], "--registry", server.URL, f.input).exits(exitDone).stdout.String(), ddl)
		_, declared, _ := strings.Cut(ddl, "CREATE TABLE ")
		write(t, f.dir, "views.sql", ddl+"CREATE MATERIALIZED VIEW v AS SELECT * FROM "+strings.Fields(declared)[0])
		contains(t, begin(t, strings.NewReader(lines), "replay", "--fetch-schemas", f.dir).exits(exitDone).stdout.String(), `"g":"a"`)
	}
}
