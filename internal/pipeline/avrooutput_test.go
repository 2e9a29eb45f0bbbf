package pipeline

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"viewd/internal/registry/registrytest"
	"viewd/state"
)

const avroViewSQL = sumTables + "CREATE MATERIALIZED VIEW v WITH (format = 'avro', envelope = 'upsert') AS SELECT id, n FROM a"

func (s scenario) writingAvro(sql string, store *state.Store, schemas *registrytest.Registry) *Pipeline {
	p := s.pipeline(sql, store)
	p.options.Schemas = schemas.Client(s.t, quiet())
	return p
}

func TestAvroOutputIsNotRepublishedAndFollowsAnEdit(t *testing.T) {
	for envelope, want := range map[string][]string{
		"upsert": {"\x00\x00\x00\x00\x02\x02\x02\x02\x0a", "\x00\x00\x00\x00\x02\x02\x02\x02\x0c", "\x00\x00\x00\x00\x03\x02\x02\x02\x0c\x02\x01"},
		"debezium": {
			"\x00\x00\x00\x00\x02\x00\x02\x02\x02\x02\x0a\x02c",
			"\x00\x00\x00\x00\x02\x02\x02\x02\x02\x0a\x02\x02\x02\x02\x0c\x02u",
			"\x00\x00\x00\x00\x03\x00\x02\x02\x02\x02\x0c\x02\x01\x02u",
		},
	} {
		s, schemas, store := newScenario(t), registrytest.Start(t), openStore(t)
		sql := strings.Replace(avroViewSQL, "upsert", envelope, 1)
		run := func(sql string, records int) {
			t.Helper()
			for _, store := range []*state.Store{store, store, nil} {
				wantNoError(t, runToEnd(t, s.writingAvro(sql, store, schemas)))
				if got := s.values("v"); !slices.Equal(got, want[:records]) {
					t.Fatalf("%s: the topic has %q, want %q", envelope, got, want[:records])
				}
			}
		}
		s.put("a", `{"id":1,"n":5}`)
		run(sql, 1)
		s.put("a", `{"id":1,"n":6}`)
		run(sql, 2)
		run(strings.Replace(sql, "id, n FROM", "id, n, -1 AS m FROM", 1), 3)
		if keys, values := len(schemas.Versions("v-key")), len(schemas.Versions("v-value")); keys != 1 || values != 2 {
			t.Errorf("%s: the subjects have %d and %d versions", envelope, keys, values)
		}
	}
}

func TestAvroDiffsAreTakenBackUnderTheSchemaThatTheyWereWrittenIn(t *testing.T) {
	const first, second = "\x00\x00\x00\x00\x01", "\x00\x00\x00\x00\x02"
	s, schemas, store := newScenario(t), registrytest.Start(t), openStore(t)
	run := func(columns string, want ...string) {
		t.Helper()
		sql := sumTables + "CREATE MATERIALIZED VIEW v WITH (format = 'avro', envelope = 'diff', partitions = 1) AS SELECT " + columns + " FROM a"
		for _, store := range []*state.Store{store, nil} {
			wantNoError(t, runToEnd(t, s.writingAvro(sql, store, schemas)))
			if got := slices.Sorted(slices.Values(s.values("v"))); !slices.Equal(got, want) {
				t.Fatalf("the topic has %q, want %q", got, want)
			}
		}
	}
	s.put("a", `{"id":1,"n":5}`, `{"id":2,"n":5}`)
	run("n", first+"\x04\x02\x0a")
	run("n, true AS b", first+"\x03\x02\x0a", first+"\x04\x02\x0a", second+"\x04\x02\x0a\x02\x01")
}

func TestAvroOutputUsesASchemaThatItMayNotRegister(t *testing.T) {
	s, schemas := newScenario(t), registrytest.Start(t)
	s.put("a", `{"id":1,"n":5}`)
	wantNoError(t, runToEnd(t, s.writingAvro(avroViewSQL, nil, schemas)))
	schemas.RefuseSchemas(http.StatusForbidden)
	wantNoError(t, runToEnd(t, s.writingAvro(avroViewSQL, nil, schemas)))
	edited := strings.Replace(avroViewSQL, "id, n FROM", "id FROM", 1)
	wantError(t, runToEnd(t, s.writingAvro(edited, nil, schemas)), "v-value", "403 Forbidden")
}

func TestAvroOutputWaitsForTheRegistry(t *testing.T) {
	s, schemas := newScenario(t), registrytest.Start(t)
	s.put("a", `{"id":1,"n":5}`)
	schemas.FailWith(http.StatusServiceUnavailable)
	running := launch(t, s.writingAvro(avroViewSQL, nil, schemas))
	running.await("a second try", func() bool { return schemas.Requests() > 1 })
	schemas.FailWith(0)
	running.await("the first commit", running.Ready)
	if running.stop(); len(s.values("v")) != 1 {
		t.Errorf("the topic has %q", s.values("v"))
	}
}

func TestAvroOutputRefusals(t *testing.T) {
	s, schemas := newScenario(t), registrytest.Start(t)
	run := func(sql string, schemas *registrytest.Registry) error {
		return runToEnd(t, s.writingAvro(sql, nil, schemas))
	}
	s.put("a", `{"id":1,"n":5}`)
	wantError(t, s.run(avroViewSQL, nil), "needs a schema registry")
	wantNoError(t, run(avroViewSQL, schemas))
	owner := s.owner
	wantError(t, run(strings.Replace(avroViewSQL, "id int", "id bigint", 1), schemas), `"long"`, "new topic")

	// In a new registry, another view's schemas take the ids.
	earlier := func(columns string) string {
		return avroViewSQL + "; CREATE MATERIALIZED VIEW u WITH (format = 'avro') AS SELECT DISTINCT " + columns + " FROM a"
	}
	wantError(t, run(earlier("n"), registrytest.Start(t)), "keys in topic v have the schema id 1", "restore the registry")
	if s.owner != owner {
		t.Error("a start that was refused fenced the pipeline")
	}
	schemas.RefuseSchemas(http.StatusConflict)
	wantNoError(t, run(avroViewSQL, schemas))
	wantError(t, run(strings.Replace(avroViewSQL, "id, n FROM", "id, n::text FROM", 1), schemas), `view "v"`, "v-value", "incompatible")
	if len(s.values("v")) != 1 {
		t.Errorf("the topic has %q", s.values("v"))
	}
	s.create("u", 1, true)
	wantError(t, run(earlier("id"), registrytest.Start(t)), "values in topic v have the schema id 2")
}

func TestReplayShowsAvroAsJSONAndFailsWhatAvroCannotHold(t *testing.T) {
	const sql = "CREATE TABLE a (id int PRIMARY KEY, d date); CREATE MATERIALIZED VIEW v WITH (format = 'avro', on_error = 'skip') AS SELECT * FROM a"
	const input = `{"topic":"a","payload":{"id":1,"d":"2030-01-01"}}` + "\n" + `{"topic":"a","payload":{"id":2,"d":"infinity"}}`
	var out strings.Builder
	wantNoError(t, Replay(t.Context(), compile(t, "p", sql), nil, strings.NewReader(input), &out, 1, quiet()))
	if got, _, _ := strings.Cut(out.String(), `{"commit"`); got != `{"topic":"v","key":{"id":1},"payload":{"id":1,"d":"2030-01-01"}}`+"\n" {
		t.Errorf("printed %s", &out)
	}
}
