package oracle

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"viewd/internal/pipeline"
	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/views"
)

// postgresOnly hides SQL from viewd in a comment, which is opened for PostgreSQL.
func postgresOnly(sql string) string { return "/*postgres " + sql + "*/ " }

// answer is what a query gives over a history.
type answer struct {
	columns string     // names and types; not compared if the expected ones are empty
	epochs  [][]string // each epoch's rows, as sorted JSON objects
}

// trial is a history to put queries through.
type trial struct {
	schema  *schema
	history []epoch
	workers int
	scales  bool // whether 1.0 differs from 1.00
}

// failure is how viewd departs from an expected answer. The zero value is agreement.
type failure struct {
	class, detail string
}

// outcome is what viewd made of one query.
type outcome struct {
	failure
	columns     string
	diff, keyed [][]string // each epoch's rows, as each envelope has them; keyed is nil without a key
}

const keyedSuffix = "_keyed"

// check runs the queries as the views of one pipeline, so that they share what they can.
func (t trial) check(queries []string, want []answer) []failure {
	failures := make([]failure, len(queries))
	for i, got := range t.outcomes(queries) {
		failures[i] = got.against(want[i])
	}
	return failures
}

func (o outcome) against(want answer) failure {
	if o.class != "" {
		return o.failure
	}
	if want.columns != "" && o.columns != want.columns {
		return failure{"wrong columns", fmt.Sprintf("got  %s\nwant %s", o.columns, want.columns)}
	}
	for i, rows := range want.epochs {
		if !slices.Equal(o.diff[i], rows) {
			return failure{"wrong rows", fmt.Sprintf("epoch %d\ngot  %.2000s\nwant %.2000s", i+1, list(o.diff[i]), list(rows))}
		}
		// Rows that shared the inferred key would have replaced each other.
		if o.keyed != nil && !slices.Equal(o.keyed[i], rows) {
			return failure{"wrong rows under the key", fmt.Sprintf("epoch %d\ngot  %.2000s\nwant %.2000s", i+1, list(o.keyed[i]), list(rows))}
		}
	}
	return failure{}
}

// outcomes halves the queries until it has found those that stop a whole pipeline.
func (t trial) outcomes(queries []string) []outcome {
	if len(queries) == 0 {
		return nil
	}
	all, stop := t.replay(queries)
	switch {
	case stop.class == "":
		return all
	case len(queries) == 1:
		return []outcome{{failure: stop}}
	}
	all = append(t.outcomes(queries[:len(queries)/2]), t.outcomes(queries[len(queries)/2:])...)
	if !slices.ContainsFunc(all, func(o outcome) bool { return o.class == stop.class }) {
		all[0].failure = stop // it takes several of them
	}
	return all
}

func (t trial) replay(queries []string) (all []outcome, stop failure) {
	defer func() {
		if cause := recover(); cause != nil {
			stop = failure{"panic", fmt.Sprintf("%v\n%s", cause, debug.Stack())}
		}
	}()
	planned, err := t.compile(queries)
	if err != nil {
		return nil, failure{"refused", err.Error()}
	}
	var out, log bytes.Buffer
	if err := pipeline.Replay(planned, strings.NewReader(messages(t.history)), &out, t.workers, slog.New(slog.NewJSONHandler(&log, nil))); err != nil {
		return nil, failure{"stopped", err.Error()}
	}
	topics := t.readTopics(planned, out.Bytes())
	for i := range queries {
		diff := topics[viewName(i)]
		o := outcome{failure: diff.failure, columns: diff.columns, diff: diff.epochs}
		if keyed := topics[viewName(i)+keyedSuffix]; keyed != nil {
			if o.keyed = keyed.epochs; o.class == "" {
				o.failure = keyed.failure
			}
		}
		all = append(all, o)
	}
	for line := range bytes.Lines(log.Bytes()) {
		if entry := decode[struct{ View, Error string }](line); entry.Error != "" {
			i, _ := strconv.Atoi(strings.TrimSuffix(entry.View[1:], keyedSuffix)) // viewName made it
			all[i].failure = failure{"raised an error", entry.Error}
		}
	}
	return all, failure{}
}

func viewName(i int) string { return "v" + strconv.Itoa(i) }

// compile publishes each query as a diff, and again under its inferred key if it has one.
func (t trial) compile(queries []string) (*plan.Pipeline, error) {
	sql := t.schema.sql
	for i, query := range queries {
		sql += fmt.Sprintf("CREATE MATERIALIZED VIEW %s WITH (envelope = 'diff') AS %s;\n", viewName(i), query)
	}
	planned, err := views.Compile("oracle", views.File{Name: "views.sql", Text: sql})
	if err != nil {
		return nil, err
	}
	for _, view := range those(planned.Views, func(v *plan.View) bool { return v.Keyed }) {
		twin := *view
		twin.Name, twin.Topic, twin.Envelope = view.Name+keyedSuffix, view.Topic+keyedSuffix, plan.Upsert
		planned.Views = append(planned.Views, &twin)
	}
	slices.SortFunc(planned.Views, func(a, b *plan.View) int { return strings.Compare(a.Name, b.Name) })
	return planned, nil
}

var longTypeNames = strings.NewReplacer("timestamptz", "timestamp with time zone", "varchar", "character varying")

// consumer follows one output topic.
type consumer struct {
	answer
	failure
	keyed   bool
	rows    map[string]string // by key, or for a diff by the row's own text
	counts  map[string]int
	written map[string]bool // in this epoch
}

func (t trial) readTopics(planned *plan.Pipeline, output []byte) map[string]*consumer {
	topics := map[string]*consumer{}
	for _, view := range planned.Views {
		c := &consumer{keyed: view.Envelope.Keyed(), rows: map[string]string{}, counts: map[string]int{}, written: map[string]bool{}}
		c.columns = list(each(view.Columns, func(c row.Column) string {
			return c.Name + " " + longTypeNames.Replace(c.Type.String())
		}))
		topics[view.Topic] = c
	}
	for text := range bytes.Lines(output) {
		line := decode[struct {
			Commit       bool
			Topic        string
			Key, Payload json.RawMessage
		}](text)
		if !line.Commit {
			topics[line.Topic].read(string(line.Key), line.Payload)
			continue
		}
		for _, c := range topics {
			c.commit(t)
		}
	}
	return topics
}

func (c *consumer) read(key string, payload json.RawMessage) {
	value, count := string(payload), 1
	if !c.keyed {
		record := decode[struct {
			Row  json.RawMessage
			Diff int
		}](payload)
		key, value, count = string(record.Row), string(record.Row), c.counts[string(record.Row)]+record.Diff
	} else if value == "null" {
		value, count = "", 0
	}
	if count < 0 {
		c.failure = failure{"retracted a row that it had not published", value}
	} else if c.keyed && (c.written[key] || c.rows[key] == value) {
		c.failure = failure{"wrote a needless record", key + " " + value}
	}
	c.rows[key], c.counts[key], c.written[key] = value, max(count, 0), true
}

func (c *consumer) commit(t trial) {
	var rows []string
	for key, count := range c.counts {
		if count > 0 {
			rows = append(rows, slices.Repeat([]string{t.canonical([]byte(c.rows[key]))}, count)...)
		}
	}
	slices.Sort(rows)
	c.epochs = append(c.epochs, rows)
	clear(c.written)
}

// decode reads JSON that a program wrote.
func decode[T any](data []byte) (decoded T) {
	if err := json.Unmarshal(data, &decoded); err != nil {
		panic(fmt.Sprintf("%v in %s", err, data))
	}
	return decoded
}

var trailingZeros = regexp.MustCompile(`^(-?\d+)(?:\.0+|(\.\d*[1-9])0+)$`)

// canonical writes a row compactly, with its columns in the order of their names.
func (t trial) canonical(object []byte) string {
	values := decode[fields](object)
	for name := range maps.Keys(values) {
		if !t.scales && bytes.HasSuffix(values[name], []byte("0")) {
			values[name] = trailingZeros.ReplaceAll(values[name], []byte("$1$2"))
		}
	}
	return values.String()
}

// rowsOf reads a JSON array of rows.
func (t trial) rowsOf(array string) []string {
	rows := each(decode[[]json.RawMessage]([]byte(array)), func(object json.RawMessage) string { return t.canonical(object) })
	slices.Sort(rows)
	return rows
}
