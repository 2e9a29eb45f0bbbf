package pipeline

import (
	"log/slog"
	"slices"
	"strings"
	"testing"
)

func TestAnEditThatTakesARowFromAnAppendTopicIsRefusedAndCanBeUndone(t *testing.T) {
	s, store := newScenario(t), openStore(t)
	above := func(n string) string {
		return sumSQL + "CREATE MATERIALIZED VIEW w WITH (envelope = 'append', partitions = 1) AS SELECT n FROM b WHERE n > " + n
	}
	s.put("b", `{"n":1}`, `{"n":2}`, `{"n":2}`)
	wantNoError(t, s.run(above("1"), store))
	wantNoError(t, s.run(above("0"), store))
	s.put("b", `{"n":3}`)
	for range 2 {
		wantError(t, s.run(above("1"), store), `view "w"`, "new topic")
		s.wantTotals(5)
	}
	wantNoError(t, s.run(above("0"), store))
	s.wantTotals(5, 8)
	if got := s.values("w"); !slices.Equal(got, []string{`{"n":2}`, `{"n":2}`, `{"n":1}`, `{"n":3}`}) {
		t.Errorf("the topic has %q", got)
	}
}

func TestAChangeOfKeyFormatNeedsANewTopic(t *testing.T) {
	s := newScenario(t)
	keyedBy := func(format string) string {
		return sumTables + "CREATE MATERIALIZED VIEW v WITH (key_format = '" + format + "') AS SELECT DISTINCT n FROM b"
	}
	s.put("b", `{"n":1}`)
	wantNoError(t, s.run(keyedBy("json"), nil))
	wantError(t, s.run(keyedBy("text"), nil), "text key", "new topic")
}

func TestAChangeOfFormatOrOfAConnectKeysTypeNeedsANewTopic(t *testing.T) {
	s := newScenario(t)
	const view = sumTables + "CREATE MATERIALIZED VIEW v WITH (format = 'connect_json', key_format = 'connect_json') AS SELECT DISTINCT n::int FROM b"
	s.put("b", `{"n":1}`)
	for range 2 {
		wantNoError(t, s.run(view, nil))
	}
	wantError(t, s.run(strings.Replace(view, "connect_json", "json", 1), nil), "records in json", "new topic")
	wantError(t, s.run(strings.Replace(view, "::int", "::bigint", 1), nil), "int32", "int64", "new topic")
	if got := s.values("v"); len(got) != 1 {
		t.Errorf("the topic has %q", got)
	}
}

func TestOneReplayReadsTheDebeziumEventsOfAnother(t *testing.T) {
	replay := func(sql, input string) string {
		var out strings.Builder
		wantNoError(t, Replay(t.Context(), compile(t, "p", sql), nil, strings.NewReader(input), &out, 2, slog.New(slog.DiscardHandler)))
		return out.String()
	}
	const (
		input = `{"topic":"a","key":1,"payload":{"n":1}}
{"topic":"a","key":2,"payload":{"n":2}}
{"commit":true}
{"topic":"a","key":1,"payload":{"n":3}}
{"topic":"a","key":2}`
		view = "CREATE MATERIALIZED VIEW v WITH (key_format = 'text') AS SELECT * FROM "
	)
	events := replay(sumTables+"CREATE MATERIALIZED VIEW e WITH (envelope = 'debezium') AS SELECT * FROM a", input)
	if !strings.Contains(events, `"op":"d"}}`+"\n"+`{"topic":"e","key":{"id":2},"payload":null}`) {
		t.Errorf("no tombstone follows the delete in\n%s", events)
	}
	got := replay("CREATE TABLE e (id int PRIMARY KEY, n int) WITH (envelope = 'debezium');"+view+"e", events)
	if want := replay(sumTables+view+"a", input); got != want || !strings.Contains(got, `{"topic":"v","key":"2","payload":null}`) {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
