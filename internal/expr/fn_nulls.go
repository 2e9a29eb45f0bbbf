package expr

import "viewd/internal/row"

func nullCountSignatures() []signature {
	return []signature{
		{name: "num_nulls", params: kinds{anyKind}, variadic: true, result: row.Int4, impl: countNulls(true), doc: "How many arguments are NULL."},
		{name: "num_nonnulls", params: kinds{anyKind}, variadic: true, result: row.Int4, impl: countNulls(false), doc: "How many arguments are not NULL."},
	}
}

func countNulls(null bool) implementation {
	return lenient(func(*Expr) variadicFunc {
		return func(s *scratch, args []row.Datum) (row.Datum, error) {
			var n int64
			for _, arg := range args {
				if (arg == nil) == null {
					n++
				}
			}
			return s.integer(n), nil
		}
	})
}
