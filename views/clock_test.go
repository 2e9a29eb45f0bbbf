package views_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"viewd/internal/dataflow"
	"viewd/internal/dataflow/flowtest"
)

// TestClockFiltersAgreeWithPlainComparisons holds each condition to the same one over
// a table that holds the time, a microsecond either side of where its answer changes.
func TestClockFiltersAgreeWithPlainComparisons(t *testing.T) {
	sides := [][2]string{
		{"now()", "at"}, {"current_timestamp - interval '1 day'", "at"}, {"interval '1 day' + localtimestamp", "at::timestamp"},
		{"now()", "day"}, {"current_date", "day"}, {"current_date - 1", "at"}, {"now()::date + 1", "day"},
		{"date_trunc('month', now() + interval '1 day') - interval '1 day'", "at"}, {"now() AT TIME ZONE 'UTC'", "at::timestamp"},
		{"now() - CASE WHEN isfinite(at) THEN at END", "interval '1 day'"}, {"CASE WHEN isfinite(day) THEN day END - current_date", "1"},
	}
	times := []string{
		"2032-02-28 00:00:00", "2032-02-28 23:59:59.999999", "2032-02-29 00:00:00", "2032-02-29 00:00:00.000001",
		"2032-03-01 00:00:00", "4713-01-01 BC", "294276-12-31 23:59:59.999999", "infinity", "-infinity",
	}
	tabled := strings.NewReplacer("now()", "t", "current_timestamp", "t", "localtimestamp", "t::timestamp", "current_date", "t::date")
	for _, side := range sides {
		var conditions []string
		for _, operator := range []string{"<", "<=", "=", "<>", ">=", ">"} {
			comparison := side[0] + " " + operator + " " + side[1]
			conditions = append(conditions, comparison, side[1]+" "+operator+" "+side[0], "NOT "+comparison, "("+comparison+") IS NULL")
		}
		sql := "CREATE TABLE events (id int PRIMARY KEY, at timestamptz, day date); CREATE TABLE clock (id int PRIMARY KEY, t timestamptz);"
		for i, condition := range conditions {
			sql += fmt.Sprintf(`CREATE MATERIALIZED VIEW timed%d AS SELECT id FROM events WHERE %s;
				CREATE MATERIALIZED VIEW plain%[1]d WITH (envelope = 'diff') AS SELECT events.id FROM events, clock WHERE %[3]s;`,
				i, condition, tabled.Replace(condition))
		}
		flow := flowtest.New(t, sql, dataflow.Config{})
		flow.Send("events", "-1", `{"id":-1}`)
		for i, at := range times {
			if strings.Contains(side[0], "isfinite") && strings.HasPrefix(at, "294276") {
				continue // too far for an interval
			}
			flow.Send("events", fmt.Sprint(i), fmt.Sprintf(`{"id":%d,"at":%q,"day":%[2]q}`, i, at))
		}
		for day := 26; day <= 32; day++ {
			for micro := -2; micro <= 2; micro++ {
				flow.Clock = time.Date(2032, 2, day, 0, 0, 0, micro*1000, time.UTC)
				flow.Send("clock", "1", fmt.Sprintf(`{"id":1,"t":%q}`, flow.Clock.Format(time.RFC3339Nano)))
				flow.Step()
				for i, condition := range conditions {
					timed, plain := fmt.Sprint("timed", i), fmt.Sprint("plain", i)
					if got, want := flow.Rows(timed), flow.Rows(plain); !maps.Equal(got, want) || flow.View(timed).Errors()+flow.View(plain).Errors() > 0 {
						t.Fatalf("%s at %s: got %v, want %v with no errors", condition, flow.Clock, got, want)
					}
				}
			}
		}
	}
}

// TestClockInJoinsAndHaving holds each query to the same one with the time read from a table.
func TestClockInJoinsAndHaving(t *testing.T) {
	queries := []string{
		"SELECT owner FROM events GROUP BY owner HAVING max(at) > now() - interval '1 hour'",
		"SELECT owner FROM events GROUP BY ROLLUP (owner) HAVING min(at) + interval '1 hour' > now() OR count(*) = 1",
		"SELECT count(*) FROM events HAVING bool_or(at > now())",
		"SELECT id, (SELECT count(*) FROM events WHERE owner = o.id HAVING max(at) > now()) FROM owners o",
	}
	for _, join := range []string{"INNER", "LEFT", "RIGHT", "FULL"} {
		for _, on := range []string{"at > now() - interval '1 hour'", "(at < now() OR e.id = 1)", "now() BETWEEN since AND at"} {
			queries = append(queries, fmt.Sprintf("SELECT o.id, e.id AS event FROM owners o %s JOIN events e ON owner = o.id AND %s", join, on))
		}
		queries = append(queries, fmt.Sprintf("SELECT o.id, e.id AS event FROM events e %s JOIN owners o ON at > now()", join))
	}
	sql := `CREATE TABLE events (id int PRIMARY KEY, owner int, at timestamptz); CREATE TABLE owners (id int PRIMARY KEY, since timestamptz);
		CREATE TABLE clock (id int PRIMARY KEY, t timestamptz);`
	for i, query := range queries {
		sql += fmt.Sprintf(`CREATE MATERIALIZED VIEW timed%d WITH (envelope = 'diff') AS %s;
			CREATE MATERIALIZED VIEW plain%[1]d WITH (envelope = 'diff') AS %[3]s;`, i, query, strings.ReplaceAll(query, "now()", "(SELECT t FROM clock)"))
	}
	flow := flowtest.New(t, sql, dataflow.Config{})
	flow.Send("events", "0", `{"id":0,"owner":1}`)
	for i := 1; i <= 7; i++ {
		flow.Send("events", fmt.Sprint(i), fmt.Sprintf(`{"id":%d,"owner":%d,"at":"2032-01-01 0%[1]d:00"}`, i, i/2))
	}
	for i := 1; i <= 4; i++ {
		flow.Send("owners", fmt.Sprint(i), fmt.Sprintf(`{"id":%d,"since":"2032-01-01 0%[1]d:30"}`, i))
	}
	for half := range 20 {
		flow.Clock = time.Date(2032, 1, 1, 0, 30*half, 0, 0, time.UTC)
		flow.Send("clock", "1", fmt.Sprintf(`{"id":1,"t":%q}`, flow.Clock.Format(time.RFC3339)))
		flow.Step()
		for i, query := range queries {
			timed, plain := fmt.Sprint("timed", i), fmt.Sprint("plain", i)
			if got, want := flow.Rows(timed), flow.Rows(plain); !maps.Equal(got, want) || flow.View(timed).Errors() > 0 {
				t.Fatalf("%s at %s: got %v, want %v with no errors", query, flow.Clock, got, want)
			}
		}
	}
}
