// Package bind resolves the names and types of a view's query as PostgreSQL does,
// and turns it into the plan that package logical describes.
package bind

import (
	"errors"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/views/internal/catalog"
	"viewd/views/internal/logical"
	"viewd/views/internal/parse"
	"viewd/views/internal/source"
)

// View is a bound materialized view.
type View struct {
	Relation *catalog.Relation
	Columns  []row.Column
	Query    *logical.Published
}

// Views checks every view of a catalog, and returns the materialized ones.
func Views(c *catalog.Catalog) ([]View, error) {
	b := &binder{catalog: c, bound: map[instance]*relation{}, failed: map[*catalog.Relation]error{}}
	var views []View
	var mistakes []error
	for _, r := range c.Relations {
		if r.View == nil {
			continue
		}
		bound, err := b.view(r, r.View.Limits, r.Place)
		if err != nil && !slices.Contains(mistakes, err) {
			mistakes = append(mistakes, err)
		}
		if err == nil && r.View.Output != nil {
			published, _ := bound.node.(*logical.Published)
			views = append(views, View{Relation: r, Columns: bound.columns(), Query: published})
		}
	}
	return views, errors.Join(mistakes...)
}

// relation is a bound query.
type relation struct {
	node  plan.Node
	names []string
	// literals holds the columns that are a bare string or NULL. The node gives
	// them as text, but a set operation may yet read them as another type.
	literals map[int]*expr.Expr
	places   []int32 // where each column is written, if that is known
	// sortable is node's rows followed by what else order, the query's ORDER BY, reads. It may be nil.
	sortable plan.Node
	order    []plan.SortKey
}

func (r *relation) columns() []row.Column {
	columns := make([]row.Column, len(r.names))
	for i, t := range r.node.Types() {
		columns[i] = row.Column{Name: r.names[i], Type: t}
	}
	return columns
}

// renamed puts aliases in place of the first names.
func renamed(names, aliases []string) []string {
	return slices.Concat(aliases, names[len(aliases):])
}

// instance is a view under the limits of the materialized view that reaches it.
type instance struct {
	view   *catalog.Relation
	limits catalog.RecursionLimits
}

type binder struct {
	catalog *catalog.Catalog
	bound   map[instance]*relation
	failed  map[*catalog.Relation]error
	open    []*catalog.Relation // being bound, outermost first
}

func (b *binder) view(r *catalog.Relation, limits catalog.RecursionLimits, reference source.Place) (*relation, error) {
	if r.View.Output != nil {
		limits = r.View.Limits
	}
	if bound, err := b.bound[instance{r, limits}], b.failed[r]; bound != nil || err != nil {
		return bound, err
	}
	if i := slices.Index(b.open, r); i >= 0 {
		var circle []string
		for _, open := range b.open[i:] {
			circle = append(circle, open.Name)
		}
		return nil, reference.Mistakef("view %q is defined by itself: %s -> %s", r.Name, strings.Join(circle, " -> "), r.Name).
			Hintf("a query that reads its own result needs WITH RECURSIVE")
	}
	b.open = append(b.open, r)
	bound, err := b.newStatement(r, limits).view(r)
	b.open = b.open[:len(b.open)-1]
	if err != nil {
		b.failed[r] = err
		return nil, err
	}
	b.bound[instance{r, limits}] = bound
	return bound, nil
}

// statement binds one CREATE VIEW.
type statement struct {
	*parse.Script
	binder   *binder
	limits   catalog.RecursionLimits
	start    int32
	sieves   map[plan.Node]sieve
	sizes    map[*expr.Expr]int
	mentions map[*expr.Expr]int32 // where each column reference stands
	seeding  int                  // how many enclosing recursions still lack types

	name          string
	applies       int                    // that it has named
	answered      int                    // the weight of the subqueries that its stages have added
	lastClock     int32                  // where the latest comparison with the clock stands
	subqueryNames map[*pg.SubLink]string // of each scalar subquery's column
}

func (b *binder) newStatement(r *catalog.Relation, limits catalog.RecursionLimits) *statement {
	return &statement{
		Script: r.View.Script, binder: b, limits: limits, start: int32(r.Place.Offset),
		sieves: map[plan.Node]sieve{}, sizes: map[*expr.Expr]int{}, mentions: map[*expr.Expr]int32{},
		name: r.Name, subqueryNames: map[*pg.SubLink]string{},
	}
}

func (s *statement) view(r *catalog.Relation) (*relation, error) {
	query, err := s.query(r.View.Query, nil)
	if err != nil {
		return nil, err
	}
	if len(r.View.Aliases) > len(query.names) {
		return nil, r.Place.Mistakef("view %q specifies more column names than columns", r.Name)
	}
	bound := &relation{node: query.node, names: renamed(query.names, r.View.Aliases)}
	for i, name := range bound.names {
		if slices.Index(bound.names, name) == i {
			continue
		}
		at := r.Place
		if i >= len(r.View.Aliases) && query.places != nil {
			at = s.Place(query.places[i])
		}
		return nil, at.Mistakef("column %q specified more than once", name).Hintf("give one of them another name with AS")
	}
	if r.View.Output != nil {
		bound.node = &logical.Published{Query: query.node}
	}
	return bound, nil
}

func (s *statement) mistakef(at int32, format string, args ...any) *source.Mistake {
	return s.Place(at).Mistakef(format, args...)
}

func (s *statement) unsupported(at int32, what string) *source.Mistake {
	return s.Place(at).Unsupported(what)
}

// locate gives a position to an error that has none.
func (s *statement) locate(at int32, err error) error {
	var mistake *source.Mistake
	var untyped *untypedError
	if err == nil || errors.As(err, &mistake) || errors.As(err, &untyped) {
		return err
	}
	return s.mistakef(at, "%v", err)
}
