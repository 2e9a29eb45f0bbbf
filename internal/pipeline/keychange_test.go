package pipeline

import (
	"slices"
	"testing"

	"viewd/internal/topic"
)

func TestKeyChangeOutlivesCheckpoints(t *testing.T) {
	const sql = `CREATE TABLE a (id int PRIMARY KEY, large text, n int) WITH (envelope = 'debezium'); CREATE TABLE b (n int);
		CREATE MATERIALIZED VIEW w AS SELECT count(*) FROM b; CREATE MATERIALIZED VIEW v WITH (partitions = 1) AS SELECT id, large FROM a;`
	const wider = sql + "CREATE MATERIALIZED VIEW u AS SELECT id, n FROM a"
	for name, later := range map[string][]string{"unchanged": {sql, sql, sql}, "the table is read again": {sql, wider, wider}} {
		s, store := newScenario(t), openStore(t)
		deleted := message(`{"id":1}`, `{"op":"d"}`)
		deleted.Headers = topic.EncodeHeaders(topic.Header{Name: "__debezium.newkey", Value: []byte(`{"id":2}`)})
		s.put("a", `{"op":"c","after":{"id":1,"large":"kept"}}`)
		s.do(func() { s.first("a").add(deleted, false) })
		running := launch(t, s.pipeline(sql, store))
		running.await("the first commit", running.Ready)
		s.put("b", ones(1)...)
		running.await("an epoch without the create", func() bool { return len(s.values("w")) == 2 })
		running.stop()
		for i, sql := range later {
			if i == len(later)-1 {
				s.put("a", `{"op":"c","after":{"id":2,"large":"__debezium_unavailable_value"}}`)
			}
			s.put("b", ones(1)...)
			wantNoError(t, s.run(sql, store))
		}
		if got := s.values("v"); !slices.Equal(got, []string{`{"id":2,"large":"kept"}`}) {
			t.Errorf("%s: the topic has %q", name, got)
		}
	}
}
