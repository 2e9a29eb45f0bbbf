//go:build integration

package chain

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// view is a materialized view, whose query PostgreSQL answers too.
type view struct {
	name    string
	source  string // whose tables it reads
	key     string // a column that names a row
	query   string
	options string
}

// columnsFor lists the columns whose values a source passes on.
func columnsFor(s source) []column {
	return slices.DeleteFunc(allColumns(), func(c column) bool { return c.needs&^s.can != 0 })
}

func selectList(columns []column, expression func(column) string) string {
	list := []string{"id", "grp"}
	for _, c := range columns {
		list = append(list, expression(c))
	}
	return strings.Join(list, ", ")
}

func asItIs(c column) string { return c.name }

// viewsOf is the views that are compared for each source.
func viewsOf(s source) []view {
	views := []view{
		{name: "rows", key: "id", query: "SELECT " + selectList(columnsFor(s), asItIs) + " FROM things"},
		{name: "totals", key: "grp", query: `SELECT grp, count(*) AS n, sum(price) AS price, sum(big) AS big, max(stamp) AS stamp,
			min(day) AS day, sum(length(words)) AS letters, sum(cardinality(medium_list)) AS elements FROM things GROUP BY grp`},
	}
	if s.can&truncates != 0 {
		views = append(views, view{name: "labelled", key: "id", query: `SELECT id, l.labels FROM things LEFT JOIN
			(SELECT grp, string_agg(label, ',' ORDER BY lang) AS labels FROM labels GROUP BY grp) l USING (grp)`})
	}
	for i := range views {
		views[i].name, views[i].source = s.name+"_"+views[i].name, s.name
	}
	return views
}

// tablesSQL declares a source's tables in viewd, and creates their topics.
func (c *chain) tablesSQL(s source) string {
	things := thingsColumns(columnsFor(s))
	if s.settings["value.converter.schemas.enable"] == "false" { // then only a precision tells the unit
		things = bareTime.ReplaceAllString(things, " $1(6)$2")
	}
	var sql strings.Builder
	for table, columns := range map[string]string{"things": things, "labels": labelsColumns} {
		topic := c.topic(s.name) + ".public." + table
		c.kafka.Create(topic, 1)
		fmt.Fprintf(&sql, "CREATE TABLE %s_%s (%s)\n  WITH (topic = '%s', %s);\n", s.name, table, columns, topic, s.options)
	}
	return sql.String()
}

var (
	bareTime  = regexp.MustCompile(` (time|timestamp)([,[])`)
	fromTable = regexp.MustCompile(`FROM (things|labels)\b`)
)

func (c *chain) viewSQL(v view) string {
	return fmt.Sprintf("CREATE MATERIALIZED VIEW %s WITH (topic = '%s', partitions = %d%s) AS\n  %s;\n",
		v.name, c.topic(v.name), partitions, v.options, fromTable.ReplaceAllString(v.query, "FROM "+v.source+"_$1"))
}
