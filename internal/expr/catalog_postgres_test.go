//go:build integration

package expr

import (
	"os"
	"strings"
	"testing"

	"viewd/internal/pgtest"
)

// catalogQuery leaves out the functions that only PostgreSQL itself calls.
const catalogQuery = `
WITH forms AS (
  SELECT proname::text AS name, provariadic <> 0 AS repeats,
    array_replace((proargtypes::oid[])[0:n - 1], CASE WHEN provariadic <> 0 THEN proargtypes[pronargs - 1] END, provariadic) AS params
  FROM pg_proc, generate_series(pronargs - pronargdefaults, pronargs::int) n
  WHERE pronamespace = 'pg_catalog'::regnamespace
    AND obj_description(oid, 'pg_proc') !~ '^(implementation of|I/O|aggregate .* function|less-equal-greater|hash$|window RANGE)'
    AND NOT (proargtypes::oid[] || prorettype) && '{internal,cstring,trigger}'::regtype[]::oid[]
  UNION ALL
  SELECT oprname, false, array_remove(ARRAY[oprleft, oprright], 0::oid) FROM pg_operator
), spelled AS (
  SELECT DISTINCT name, format('(%s%s)', (SELECT string_agg(typname, ',' ORDER BY i) FROM unnest(params) WITH ORDINALITY p(oid, i)
    JOIN pg_type USING (oid)), CASE WHEN repeats THEN '...' END) AS form FROM forms
)
SELECT name || ' ' || string_agg(form, ' ' ORDER BY form) FROM spelled GROUP BY name ORDER BY name;
SELECT ':: ' || string_agg(typname, ' ' ORDER BY typname) FROM pg_type
WHERE typnamespace = 'pg_catalog'::regnamespace AND typtype IN ('b', 'r', 'm') AND typname !~ '^(_|pg_[^ls])';`

func TestCatalogIsCurrent(t *testing.T) {
	want := strings.Join(pgtest.Start(t).Run(t, catalogQuery), "\n") + "\n"
	if *update {
		if err := os.WriteFile("catalog.txt", []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if postgresCatalog != want {
		t.Error("catalog.txt is out of date: run this test with -update")
	}
}
