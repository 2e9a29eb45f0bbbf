package oracle

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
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
	columns string     // names and types
	epochs  [][]string // each epoch's rows, as sorted JSON objects; nil where they are not defined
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

// outcome is what viewd made of one query: the topics of its view, or else a failure.
type outcome struct {
	failure
	topics []*consumer
}

const keyedSuffix = "_keyed"

// check runs the queries as the views of one pipeline, so that they share what they can.
func (t trial) check(queries []string, want []answer) []failure {
	failures := make([]failure, len(queries))
	poisoned := poisonedEpochs(t.history)
	for i, got := range t.outcomes(queries) {
		failures[i] = got.failure
		for _, topic := range got.topics {
			failures[i] = cmp.Or(failures[i], topic.against(want[i], poisoned))
		}
	}
	return failures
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
	var out bytes.Buffer // the log too, so that an error is read in its epoch
	if err := pipeline.Replay(context.Background(), planned, nil, strings.NewReader(messages(t.history)), &out, t.workers, slog.New(slog.NewJSONHandler(&out, nil))); err != nil {
		return nil, failure{"stopped", err.Error()}
	}
	topics := t.readTopics(planned, out.Bytes())
	for i := range queries {
		both := []*consumer{topics[viewName(i)], topics[viewName(i)+keyedSuffix]}
		all = append(all, outcome{topics: those(both, func(c *consumer) bool { return c != nil })})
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
	for _, view := range those(planned.Views, hasPublishableKey) {
		twin := *view
		twin.Name, twin.Topic, twin.Envelope = view.Name+keyedSuffix, view.Topic+keyedSuffix, plan.Upsert
		planned.Views = append(planned.Views, &twin)
	}
	slices.SortFunc(planned.Views, func(a, b *plan.View) int { return strings.Compare(a.Name, b.Name) })
	return planned, nil
}

// hasPublishableKey leaves out keys of jsonb, where NULL and JSON's null are two rows and one message key.
func hasPublishableKey(v *plan.View) bool {
	return v.Keyed && !slices.ContainsFunc(v.Key, func(i int) bool { return v.Columns[i].Type.Kind.Element() == row.JSONB })
}
