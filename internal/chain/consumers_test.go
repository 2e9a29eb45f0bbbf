//go:build integration

package chain

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"viewd/internal/pgtest"
)

// consumed is the views that other programs read.
type consumed struct{ connect, avro, table, jdbc view }

func (v consumed) all() []view { return []view{v.connect, v.avro, v.table, v.jdbc} }

func consumedViews(s source) consumed {
	ordinary := func(columns []column, expression func(column) string) string {
		return "SELECT " + selectList(columns, expression) + " FROM things WHERE id % 2 = 0"
	}
	scalars := slices.DeleteFunc(columnsFor(s), column.isArray)
	return consumed{
		connect: view{"for_connect", s.name, "id", ordinary(columnsFor(s), column.inMilliseconds), ", format = 'connect_json'"},
		avro:    view{"for_avro", s.name, "id", ordinary(columnsFor(s), asItIs), ", format = 'avro'"},
		table:   view{"for_streams", s.name, "id", "SELECT id, grp FROM things", ", key_format = 'text'"},
		jdbc:    view{"for_jdbc", s.name, "id", ordinary(scalars, column.inMilliseconds), ", format = 'connect_json'"},
	}
}

// jdbcSink is Debezium's JDBC sink, which makes its own table from the records' schema.
func (c *chain) jdbcSink(v view) connector {
	c.postgres.Run(c.t, "CREATE DATABASE sink")
	port, user := c.postgres.Login()
	return connector{c.topic("sink"), settings{
		"connector.class": "io.debezium.connector.jdbc.JdbcSinkConnector", "topics": c.topic(v.name),
		"connection.url": "jdbc:postgresql://127.0.0.1:" + port + "/sink", "connection.username": user, "connection.password": "unused",
		"collection.name.format": "copy", "schema.evolution": "basic",
		"insert.mode": "upsert", "primary.key.mode": "record_key", "delete.enabled": "true",
		"consumer.override.isolation.level": "read_committed",
	}}
}

// startConsumers runs testdata/Consumers.java, which says what it does with each topic.
func (c *chain) startConsumers(v consumed) {
	for _, topic := range []string{"names", "joined", v.connect.name + "_read", v.avro.name + "_read"} {
		c.kafka.Create(c.topic(topic), partitions)
	}
	program, err := filepath.Abs("testdata/Consumers.java")
	must(c.t, err)
	ids := 2 * (snapshotRows + statementsPerTransaction**transactions + 1)
	c.startJava("consumers", regexp.MustCompile(`Encountered the following exception`),
		program, strings.Join(c.brokers, ","), c.registry.URL, c.topic(""), fmt.Sprint(ids))
}

func (c *chain) testConsumers(v consumed) {
	c.t.Run("JsonConverter", func(t *testing.T) { c.testReader(t, v.connect) })
	c.t.Run("Avro's reader", func(t *testing.T) { c.testReader(t, v.avro) })
	c.t.Run("KTable join", func(t *testing.T) {
		c.awaitRows(t, "id", "SELECT *, 'thing ' || id AS name FROM ("+v.table.query+") t", func() []row { return c.published(t, c.topic("joined")) })
	})
	c.t.Run("JDBC sink", func(t *testing.T) {
		c.awaitRows(t, "id", v.jdbc.query, func() []row {
			if c.postgres.Run(t, "\\c sink\nSELECT to_regclass('copy') IS NULL")[0] == "t" {
				return nil
			}
			var literals []string
			for _, copied := range c.query(t, `\c sink`, "SELECT copy::text AS literal FROM copy") {
				var literal string
				must(t, json.Unmarshal([]byte(copied["literal"]), &literal))
				literals = append(literals, literal)
			}
			return c.asRowsOf(t, v.jdbc, literals)
		})
	})
}

// testReader compares what a Java reader made of a view's keys and values.
func (c *chain) testReader(t *testing.T, v view) {
	c.awaitRows(t, v.key, v.query, func() []row {
		var literals []string
		for key, literal := range c.latest(c.topic(v.name + "_read")) {
			if !strings.HasPrefix(literal, strings.TrimSuffix(key, ")")+",") {
				t.Fatalf("the key %s is not the id of %.50s", key, literal)
			}
			literals = append(literals, literal)
		}
		return c.asRowsOf(t, v, literals)
	})
}

// asRowsOf has PostgreSQL read literals of a view's row type.
func (c *chain) asRowsOf(t *testing.T, v view, literals []string) []row {
	for i, literal := range literals {
		literals[i] = pgtest.Quote(literal)
	}
	return c.query(t, "CREATE TEMPORARY VIEW shape AS "+v.query+";", "SELECT * FROM unnest(ARRAY["+strings.Join(literals, ",")+"]::shape[])")
}
