package views_test

import (
	"fmt"
	"strings"

	"viewd/internal/expr"
	"viewd/internal/plan"
)

// outline prints a pipeline. A node with several readers is printed once, under a label.
type outline struct {
	strings.Builder
	readers map[plan.Node]int
	labels  map[plan.Node]int
}

func list[T any](items []T, show func(T) string) string {
	shown := make([]string, len(items))
	for i, item := range items {
		shown[i] = show(item)
	}
	return strings.Join(shown, ", ")
}

func (o *outline) table(t *plan.Table) {
	name := func(i int) string { return t.Columns[i].Name }
	fmt.Fprintf(o, "table %s (%s) key (%s)\n", t.Name, list(t.Columns, func(c plan.TableColumn) string {
		return c.Name + " " + c.Type.String() + when(c.NotNull, " not null") + when(c.Unit != "", " in "+string(c.Unit)) +
			when(c.Path != "", " at "+c.Path) + when(c.Metadata != "", " from "+string(c.Metadata)) + when(c.Used, " used")
	}), list(t.Key, name))
	fmt.Fprintf(o, "  topic %s, %s, %s/%s, decimals %q, delete_prefix %t, dead letters %q\n",
		t.Topic, t.Envelope, t.KeyFormat, t.Format, t.DecimalEncoding, t.DeletePrefix, t.DeadLetterTopic)
	fmt.Fprint(o, when(t.SourceTable != "", "  source table "+t.SourceTable+"\n"))
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func (o *outline) heading(v *plan.View) {
	columns := make([]string, len(v.Columns))
	for i, c := range v.Columns {
		columns[i] = c.Name + " " + c.Type.String()
	}
	key := list(v.Key, func(i int) string { return v.Columns[i].Name })
	fmt.Fprintf(o, "%s (%s)%s%s\n", v.Name, strings.Join(columns, ", "), when(v.Keyed, " key ("+key+")"), when(v.Keyed && !v.KeyKnown, " unproven"))
}

func (o *outline) output(v *plan.View) {
	fmt.Fprintf(o, "  topic %s, %s, partitions %d, replication %d, skip %t\n", v.Topic, v.Envelope, v.Partitions, v.Replication, v.SkipErrors)
}

func (o *outline) count(n plan.Node) {
	if o.readers[n]++; o.readers[n] == 1 {
		for _, input := range n.Inputs() {
			o.count(input)
		}
	}
}

func (o *outline) node(n plan.Node, depth int) {
	o.WriteString(strings.Repeat("  ", depth))
	if label := o.labels[n]; label > 0 {
		fmt.Fprintf(o, "@%d\n", label)
		return
	}
	if o.readers[n] > 1 {
		o.labels[n] = len(o.labels) + 1
		fmt.Fprintf(o, "@%d = ", o.labels[n])
	}
	o.WriteString(strings.TrimSpace(describe(n)) + "\n")
	for _, input := range n.Inputs() {
		o.node(input, depth+1)
	}
}

func ordering(partitionBy []*expr.Expr, orderBy []plan.SortKey) string {
	return "within (" + list(partitionBy, (*expr.Expr).String) + ") by (" +
		list(orderBy, func(k plan.SortKey) string { return k.Expr.String() + when(k.Descending, " desc") }) + ")"
}

func describe(node plan.Node) string {
	exprs := func(exprs []*expr.Expr) string { return list(exprs, (*expr.Expr).String) }
	switch n := node.(type) {
	case *plan.Scan:
		return "scan " + n.Table.Name + " (" + list(n.Columns, func(i int) string { return n.Table.Columns[i].Name }) + ")"
	case *plan.Values:
		return "values " + list(n.Rows, func(cells []*expr.Expr) string { return "(" + exprs(cells) + ")" })
	case *plan.Project:
		return "project " + exprs(n.Exprs)
	case *plan.Filter:
		return "filter " + exprs(n.Conditions)
	case *plan.Join:
		return "join " + list(n.Keys, func(k plan.JoinKey) string {
			return k.Left.String() + " = " + k.Right.String() + when(k.NullsMatch, " or both null")
		})
	case *plan.Aggregate:
		return when(n.Scalar, "scalar ") + "group (" + exprs(n.GroupBy) + ") " + list(n.Calls, func(c plan.AggregateCall) string {
			return fmt.Sprintf("%s(%s%s)", c.Func, when(c.Distinct, "distinct "), c.Arg)
		})
	case *plan.TopK:
		return fmt.Sprintf("top %d%s after %d %s", n.Limit, when(n.WithTies, " with ties"), n.Offset, ordering(n.PartitionBy, n.OrderBy))
	case *plan.Window:
		return "window " + list(n.Calls, func(c plan.WindowCall) string { return string(c.Func) }) + " " + ordering(n.PartitionBy, n.OrderBy)
	case *plan.Expand:
		return "expand " + n.Call.Name + "(" + exprs(n.Call.Args) + ")"
	case *plan.Repeat:
		return "repeat"
	case *plan.During:
		return fmt.Sprintf("during from %v until %v", n.From, n.Until)
	case *plan.Union:
		return "union"
	case *plan.Negate:
		return "negate"
	case *plan.Variable:
		return fmt.Sprintf("variable %d of %s", n.Index, n.Recursion.Name)
	case *plan.Fixpoint:
		return fmt.Sprintf("fixpoint %d of %s, within %d rounds and %d bytes", n.Index, n.Recursion.Name, n.Recursion.MaxIterations, n.Recursion.MaxBytes)
	}
	return fmt.Sprintf("UNLOWERED %T", node)
}
