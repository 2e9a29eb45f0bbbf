//go:build integration

package chain

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

const (
	groups                   = 12
	snapshotRows             = 40
	statementsPerTransaction = 4 // at most
)

// workload writes random transactions on the tables things and labels. Things with an even
// id have only ordinary values, and a key change keeps an id even or odd.
type workload struct {
	random  *rand.Rand
	columns []column
	live    []int // the ids in things
	pairs   int   // of ids handed out
}

func newWorkload(seed uint64) *workload {
	return &workload{random: rand.New(rand.NewPCG(seed, 0)), columns: allColumns()}
}

// thingsColumns and labelsColumns define the tables, in PostgreSQL and in viewd.
func thingsColumns(columns []column) string {
	definitions := []string{"id int PRIMARY KEY", "grp int NOT NULL"}
	for _, c := range columns {
		definitions = append(definitions, c.name+" "+c.typ)
	}
	return strings.Join(definitions, ", ")
}

const labelsColumns = "grp int, lang text, label text, PRIMARY KEY (grp, lang)"

// schema creates the tables, with rows for the snapshot.
func (w *workload) schema() string {
	script := []string{"CREATE TABLE things (" + thingsColumns(w.columns) + ")", "CREATE TABLE labels (" + labelsColumns + ")"}
	for _, c := range w.columns {
		if c.largeValue() != "" { // uncompressed, so that a few kB are enough to leave the row
			script = append(script, "ALTER TABLE things ALTER "+c.name+" SET STORAGE EXTERNAL")
		} else if c.isArray() {
			script = append(script, "ALTER TABLE things ALTER "+c.name+" SET STORAGE MAIN")
		}
	}
	if *fullIdentity {
		script = append(script, "ALTER TABLE things REPLICA IDENTITY FULL")
	}
	for range snapshotRows {
		script = append(script, w.insert(), w.label())
	}
	return strings.Join(script, ";\n") + ";\n"
}

// transactions returns a script of n of them. One in ten is rolled back.
func (w *workload) transactions(n int) string {
	var script strings.Builder
	for range n {
		before := slices.Clone(w.live)
		script.WriteString("BEGIN;\n")
		for range 1 + w.random.IntN(statementsPerTransaction) {
			script.WriteString(w.statement() + ";\n")
		}
		if w.random.IntN(10) == 0 {
			w.live = before
			script.WriteString("ROLLBACK;\n")
		} else {
			script.WriteString("COMMIT;\n")
		}
	}
	return script.String()
}

func (w *workload) statement() string {
	at := w.random.IntN(len(w.live))
	id := w.live[at]
	switch roll := w.random.IntN(20); {
	case roll < 4 || len(w.live) < 10:
		return w.insert()
	case roll < 11:
		return fmt.Sprintf("UPDATE things SET %s WHERE id = %d", w.assignments(id), id)
	case roll < 14:
		w.live[at] = w.newID(id % 2)
		return fmt.Sprintf("UPDATE things SET id = %d, %s WHERE id = %d", w.live[at], w.assignments(id), id)
	case roll < 16:
		w.live = slices.Delete(w.live, at, at+1)
		return fmt.Sprintf("DELETE FROM things WHERE id = %d", id)
	case roll < 17:
		return fmt.Sprintf("UPDATE things SET grp = %d WHERE id BETWEEN %d AND %d", w.random.IntN(groups), id, id+6)
	case roll < 18:
		return fmt.Sprintf("DELETE FROM labels WHERE grp = %d", w.random.IntN(groups))
	}
	return w.label()
}

func (w *workload) newID(parity int) int {
	w.pairs++
	return 2*w.pairs + parity
}

func (w *workload) insert() string {
	id := w.newID(w.random.IntN(2))
	w.live = append(w.live, id)
	row := []string{fmt.Sprint(id), fmt.Sprint(w.random.IntN(groups))}
	for _, c := range w.columns {
		row = append(row, c.draw(w.random, id%2 == 1))
	}
	return "INSERT INTO things VALUES (" + strings.Join(row, ", ") + ")"
}

// assignments changes a few columns, and so leaves most large values as they are.
func (w *workload) assignments(id int) string {
	var list []string
	for _, i := range w.random.Perm(len(w.columns))[:1+w.random.IntN(4)] {
		list = append(list, w.columns[i].name+" = "+w.columns[i].draw(w.random, id%2 == 1))
	}
	return strings.Join(list, ", ")
}

func (w *workload) label() string {
	return fmt.Sprintf("INSERT INTO labels VALUES (%d, '%c', 'label %d') ON CONFLICT (grp, lang) DO UPDATE SET label = excluded.label",
		w.random.IntN(groups), 'a'+w.random.IntN(4), w.random.IntN(100))
}
