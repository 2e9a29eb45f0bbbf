//go:build integration

package oracle

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"viewd/internal/pgtest"
)

var (
	firstSeed  = flag.Uint64("seed", 1, "the seed of the first batch of random queries; each batch takes the next")
	queryCount = flag.Int("queries", 2000, "how many random queries to compare with PostgreSQL")
	maxShrunk  = flag.Int("shrink", 3, "how many failures to shrink")
	maxWorkers = flag.Int("workers", 3, "batches run on one worker up to this many; with 1, a panic is caught and shrunk")
)

const (
	batchSize = 50
	// maxAnswerRows leaves out the rare query whose answer would take most of a run's time.
	maxAnswerRows = 2000
)

// allowedRefusals are the only reasons for which viewd may refuse a generated query. docs/sql.md lists each.
var allowedRefusals = []string{
	"the current time cannot filter the rows of recursive query",
	"recursive queries can nest",
	"in an aggregate of an outer query", // met where only an unread WITH query ties an aggregate to its own
}

// run is one TestRandomQueries.
type run struct {
	server *pgtest.Server
	schema *schema

	mu    sync.Mutex
	tally map[string]int
}

func (r *run) count(what string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally[what]++
	return r.tally[what]
}

func TestRandomQueries(t *testing.T) {
	r := &run{server: pgtest.Start(t), schema: newSchema(t, smallTables), tally: map[string]int{}}
	t.Run("seed", func(t *testing.T) {
		for i := range (*queryCount + batchSize - 1) / batchSize {
			seed := *firstSeed + uint64(i)
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				r.batch(t, seed)
			})
		}
	})
	for _, what := range slices.Sorted(maps.Keys(r.tally)) {
		t.Logf("%6d %s", r.tally[what], what)
	}
	if r.tally["not answered by PostgreSQL"] > r.tally["generated"]/20 || r.tally["compared, with an answer that changes"] < r.tally["compared"]/2 {
		t.Error("too many of the generated queries are invalid or dull")
	}
}

// batch compares batchSize queries that PostgreSQL answers, over one history.
func (r *run) batch(t *testing.T, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 0))
	z := intricate
	if seed%10 == 0 {
		z = long
	}
	tr := trial{schema: r.schema, history: randomHistory(r.schema, rng, z), workers: 1 + int(seed)%*maxWorkers}
	var queries []generated
	var answers []answer
	for round := 0; len(queries) < batchSize; round++ {
		if round == batchSize {
			t.Fatal("PostgreSQL answers too few of the generated queries")
		}
		fresh := make([]generated, batchSize-len(queries))
		for i := range fresh {
			fresh[i] = generate(r.schema, z, rng, &choices{})
		}
		for i, v := range tr.ask(t, r.server, textsOf(fresh)) {
			if r.admit(v, rng) {
				queries, answers = append(queries, fresh[i]), append(answers, v.answer)
			}
		}
	}
	for i, f := range tr.check(textsOf(queries), answers) {
		allowed := slices.IndexFunc(allowedRefusals, func(cause string) bool { return f.class == "refused" && strings.Contains(f.detail, cause) })
		if allowed >= 0 {
			r.count("refused by viewd: " + allowedRefusals[allowed])
		} else if f.class != "" {
			r.report(t, suspect{finding{tr, queries[i].sql, answers[i]}, queries[i], f})
		}
	}
}

func textsOf(queries []generated) []string {
	return each(queries, func(q generated) string { return q.sql })
}

func (r *run) admit(v verdict, rng *rand.Rand) bool {
	r.count("generated")
	switch {
	case v.refusal != "":
		r.count("not answered by PostgreSQL")
		r.count("not answered by PostgreSQL: " + aliasNumbers.ReplaceAllString(v.refusal, "rN"))
		return false
	case slices.ContainsFunc(v.epochs, func(rows []string) bool { return len(rows) > maxAnswerRows }):
		r.count("left out for the size of its answer")
		return false
	case v.changes():
		r.count("compared, with an answer that changes")
	case rng.IntN(4) > 0:
		r.count("left out because its answer never changes")
		return false
	}
	r.count("compared")
	return true
}

func (r *run) report(t *testing.T, s suspect) {
	r.count("failed: " + s.symptom())
	if r.count("failed") > *maxShrunk {
		t.Errorf("%s: %.300s\nquery %s", s.class, s.detail, s.query)
		return
	}
	if s.check([]string{s.query}, []answer{s.want})[0].class == "" {
		t.Errorf("only beside the other views of its batch, %s: %s\n%s", s.class, s.detail, s.finding)
		return
	}
	s = s.shrink(t, r.server)
	t.Errorf("with %d workers, %s: %s\n%s", s.workers, s.class, s.detail, s.finding)
}
