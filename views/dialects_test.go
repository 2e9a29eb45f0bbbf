package views_test

import (
	"strings"
	"testing"

	"viewd/views"
)

func TestAnotherDatabasesTypeIsAnsweredWithItsEquivalent(t *testing.T) {
	for foreign, own := range map[string]string{"datetime(3)": "timestamp(3)", "datetime2": "timestamp(7)", "tinyint": "smallint", "longblob": "bytea", "number(5)": "numeric"} {
		_, err := views.Compile("p", views.File{Name: "v.sql", Text: "CREATE TABLE t (id int PRIMARY KEY, c " + foreign + "); CREATE MATERIALIZED VIEW v AS SELECT * FROM t"})
		if err == nil || !strings.Contains(err.Error(), "declare it as "+own) {
			t.Errorf("%s: the error is %v", foreign, err)
		}
	}
}
