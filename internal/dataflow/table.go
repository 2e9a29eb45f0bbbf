package dataflow

import (
	"fmt"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/internal/row"
)

func (b *builder) scan(node *plan.Scan) collection {
	table := node.Table
	value := table.ValueColumns()
	c := collection{source: b.table(table), width: len(table.Key) + len(value)}
	for _, column := range node.Columns {
		c.columns = append(c.columns, expr.Column(plan.Field(table.Key, value, column), table.Columns[column].Type))
	}
	return c
}

// table returns the changes of a table's stored rows.
func (b *builder) table(planned *plan.Table) *stream {
	table, pool := b.tables.Table(planned), b.config.Pool
	// The name is there because two tables that are alike still store their own rows.
	rows := b.shared(identify("rows").text(planned.Name).from(tableIdentity(planned)), func(out *stream) {
		if planned.Envelope.Keyed() {
			a := b.newArrangement(out, len(planned.Key))
			for worker := range a.spines {
				a.spines[worker] = table.Spine(worker)
			}
			b.source(func(now *moment) {
				pool.Each(a.novelRecords(), func(worker int) { a.announce(worker, now.at, a.spines[worker].Novel()...) })
			})
			return
		}
		out.appendOnly = planned.Envelope == plan.Append
		outlets := newOutlets(out, pool.Count)
		b.source(func(now *moment) {
			pool.Each(table.AddedLen(), func(worker int) {
				to := &outlets[worker]
				to.setTime(now.at)
				for added, diff := range table.Added(worker) {
					to.add(added, nil, diff)
				}
				to.flush()
			})
		})
	})
	if planned.Envelope == plan.Diff {
		return b.checkedDiffs(planned, rows)
	}
	return rows
}

// checkedDiffs holds a diff table to what the plan assumes of it: no row is there a
// negative number of times, and no two share a primary key. Its writer decides that,
// so rows that break it are errors, and are left out until they are mended.
func (b *builder) checkedDiffs(table *plan.Table, rows *stream) *stream {
	keyed, key := len(table.Key) > 0, table.Key
	cause := "has a primary key under which rows were added twice, or retracted without being added"
	if !keyed {
		key, cause = table.ValueColumns(), "has a row that was retracted more often than it was added"
	}
	var columns []row.Column
	for _, column := range key {
		columns = append(columns, table.Columns[column].Column)
	}
	all := b.arrange(rows, len(key))
	return b.union(all.stream, b.violations(all, keyed, columns, fmt.Sprintf("table %q %s", table.Name, cause)).stream)
}

// describeKey writes a key as PostgreSQL's messages do.
func describeKey(columns []row.Column, key []byte) string {
	var names, values []byte
	for i, d := range row.Split(nil, key) {
		if i > 0 {
			names, values = append(names, ", "...), append(values, ", "...)
		}
		if names = append(names, columns[i].Name...); d == nil {
			values = append(values, "null"...)
		} else {
			values = row.AppendText(values, columns[i].Type.Kind, d)
		}
	}
	return fmt.Sprintf("(%s)=(%.200s)", names, values)
}
