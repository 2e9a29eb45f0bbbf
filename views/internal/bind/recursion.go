package bind

import (
	"errors"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/plan"
	"viewd/internal/row"
)

const (
	maxRecursionNesting = 3
	// maxWidenings is more than the steps from smallint to double precision.
	maxWidenings = 6
)

// recursion binds queries that read each other.
func (s *statement) recursion(group []*cte, parent *frame) error {
	f := &frame{parent: parent, recursion: true}
	if f.recursions() > maxRecursionNesting {
		return s.mistakef(group[0].written.Location, "at most %d recursive queries can nest", maxRecursionNesting)
	}
	if seeded, err := s.seed(group, f); !seeded {
		return err
	}
	for range maxWidenings * len(group) {
		recursion, bodies, err := s.bindBodies(group, f)
		if err != nil {
			return err
		}
		settled := true
		for i, c := range group {
			settled = settled && slices.Equal(c.bound.columns(), bodies[i].columns())
		}
		if len(group) == 1 && s.seeding == 0 && isStandard(group[0]) {
			if err := s.checkStandard(group[0], recursion); err != nil {
				return err
			}
		}
		for i, c := range group {
			c.bound = &relation{node: &plan.Fixpoint{Recursion: recursion, Index: i}, names: bodies[i].names}
			if !settled {
				c.bound.node = bodies[i].node
			}
		}
		if settled {
			return s.checkTimeless(recursion)
		}
	}
	return s.mistakef(group[0].written.Location, "the column types of recursive query %q change with every round", group[0].written.Ctename).
		Hintf("cast its columns")
}

func (f *frame) recursions() int {
	count := 0
	for ; f != nil; f = f.parent {
		if f.recursion {
			count++
		}
	}
	return count
}

// seed finds each query's columns from its branches that read nothing untyped. It
// gives up without an error where that has to wait for an enclosing recursion.
func (s *statement) seed(group []*cte, f *frame) (bool, error) {
	s.seeding++
	defer func() { s.seeding-- }()
	for waiting := slices.Clone(group); len(waiting) > 0; {
		var stuck []*cte
		var outer error
		for _, c := range waiting {
			var err error
			c.bound, err = s.cteBody(c, f)
			if untyped, ok := errors.AsType[*untypedError](err); ok {
				if stuck = append(stuck, c); !slices.Contains(group, untyped.cte) {
					outer = err
				}
			} else if err != nil {
				return false, err
			}
		}
		if len(stuck) < len(waiting) {
			waiting = stuck
			continue
		}
		if s.seeding == 1 && outer == nil {
			return false, s.mistakef(stuck[0].written.Location, "recursive query %q has no branch to start from", stuck[0].written.Ctename).
				Hintf("write it as: rows to start from UNION rows that follow from it")
		}
		for _, c := range group {
			c.bound = nil
		}
		return false, nil
	}
	return true, nil
}

// bindBodies binds the group with the columns that it has so far.
func (s *statement) bindBodies(group []*cte, f *frame) (*plan.Recursion, []*relation, error) {
	recursion := &plan.Recursion{MaxIterations: s.limits.Iterations, MaxBytes: s.limits.Bytes}
	names := make([]string, len(group))
	for i, c := range group {
		names[i], recursion.Columns = c.written.Ctename, append(recursion.Columns, c.bound.node.Types())
		c.bound, c.reads = &relation{node: &plan.Variable{Recursion: recursion, Index: i}, names: c.bound.names}, nil
	}
	recursion.Name = strings.Join(names, ", ")
	bodies := make([]*relation, len(group))
	for i, c := range group {
		var err error
		if bodies[i], err = s.cteBody(c, f); err != nil {
			return nil, nil, err
		}
		recursion.Bodies = append(recursion.Bodies, bodies[i].node)
	}
	return recursion, bodies, nil
}

// isStandard reports whether PostgreSQL accepts the form of a recursive query.
func isStandard(c *cte) bool {
	q := c.query()
	if q.Op != pg.SetOperation_SETOP_UNION || len(c.reads) != 1 || c.reads[0].extended || c.reads[0].block.hasAggregates() {
		return false
	}
	inLastBranch := false
	eachFreeName(q.Rarg, nil, func(name string) { inLastBranch = inLastBranch || name == c.written.Ctename })
	return inLastBranch
}

// checkStandard holds a query that PostgreSQL accepts to PostgreSQL's answer.
func (s *statement) checkStandard(c *cte, recursion *plan.Recursion) error {
	body := recursion.Bodies[0]
	if _, limited := body.(*plan.TopK); limited {
		return s.mistakef(c.written.Location, "LIMIT and OFFSET in a recursive query are not implemented")
	}
	for i, overall := range body.Types() {
		if first := recursion.Columns[0][i]; first != overall {
			return s.mistakef(c.written.Location, "recursive query %q column %d has type %s in non-recursive term but type %s overall",
				c.written.Ctename, i+1, spell(first), spell(overall)).Hintf("cast the output of the non-recursive term to %s", overall)
		}
	}
	if !c.query().All {
		body = body.Inputs()[0]
	}
	if step := body.Inputs()[1]; !s.isLinear(step, recursion, !c.query().All) {
		return s.mistakef(c.reads[0].at, "recursive query %q deduplicates, groups, ranks or combines the rows of each round, which is not supported", c.written.Ctename).
			Hintf("the answer could differ from PostgreSQL's; do that outside the recursion, or use UNION for distinct rows")
	}
	return nil
}

func spell(t row.Type) string {
	if t.Modified {
		return t.String()
	}
	return t.Kind.String()
}
