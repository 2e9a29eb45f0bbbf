//go:build integration

package chain

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"viewd/internal/kafkatest"
	"viewd/internal/pgtest"
	"viewd/internal/registry/registrytest"
)

var (
	seed         = flag.Uint64("seed", 1, "of the random transactions")
	transactions = flag.Int("transactions", 200, "how many follow the snapshot")
	fullIdentity = flag.Bool("full-identity", false, "use REPLICA IDENTITY FULL, and large values of every type")
	patience     = flag.Duration("patience", 4*time.Minute, "how long to wait for each step")
)

const (
	repository = "../.."
	partitions = 3 // of each view's topic
)

// chain is everything that one run of the test has started.
type chain struct {
	t         *testing.T
	name      string // of the pipeline, and the start of each topic's
	dir, jars string
	brokers   []string
	kafka     *kafkatest.Client
	postgres  *pgtest.Server
	registry  *registrytest.Registry
	processes []*process
}

func newChain(t *testing.T) *chain {
	if !kafkatest.External() {
		t.Skip("this runs on Apache Kafka only: set VIEWD_TEST_KAFKA, as scripts/integration does")
	}
	dir, err := os.MkdirTemp("", "chain")
	must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the settings and logs are kept in %s", dir)
			return
		}
		must(t, os.RemoveAll(dir))
	})
	brokers := kafkatest.Brokers(t)
	return &chain{
		t: t, name: kafkatest.Name("chain"), dir: dir, jars: run(t, "scripts/kafka", "fetch", "chain"),
		brokers: brokers, kafka: kafkatest.NewClient(t, brokers), postgres: pgtest.StartLogical(t), registry: registrytest.Start(t),
	}
}

func (c *chain) topic(name string) string { return c.name + "_" + name }

func TestChain(t *testing.T) {
	c, work := newChain(t), newWorkload(*seed)
	c.postgres.Run(t, work.schema()+c.exampleFile("postgres/schema.sql"))
	sources, sql := c.sources(), c.exampleSQL()
	var (
		views      []view
		connectors []connector
	)
	for _, s := range sources {
		sql += c.tablesSQL(s)
		views, connectors = append(views, viewsOf(s)...), append(connectors, c.debezium(s))
	}
	consumed := consumedViews(sources[0])
	for _, v := range append(consumed.all(), views...) {
		sql += c.viewSQL(v)
	}
	c.startViewd(sql)
	c.startConnect(append(connectors, c.jdbcSink(consumed.jdbc)))
	c.startConsumers(consumed)

	c.awaitStreaming(len(sources))
	c.postgres.Run(t, work.transactions(*transactions*3/4)+"TRUNCATE labels;\n"+work.label()+";\n"+work.transactions(*transactions/4))
	c.postgres.Run(t, c.exampleFile("postgres/changes.sql"))

	for _, v := range views {
		t.Run(v.name, func(t *testing.T) {
			c.awaitRows(t, v.key, v.query, func() []row { return c.published(t, c.topic(v.name)) })
		})
	}
	t.Run("example", c.testExample)
	t.Run("hard cases", c.testHardCasesOccurred)
	c.testConsumers(consumed)
	for _, p := range c.processes {
		p.check(t)
	}
}

// startViewd builds the binary, and runs it until it has created its topics.
func (c *chain) startViewd(sql string) {
	binary := filepath.Join(c.dir, "viewd")
	run(c.t, "go", "build", "-o", binary, "./cmd/viewd")
	c.write("views.sql", sql)
	c.write("viewd.yaml", fmt.Sprintf("name: %s\nkafka:\n  brokers: [%s]\nregistry:\n  url: %s\nhttp:\n  listen: 127.0.0.1:0\n",
		c.name, strings.Join(c.brokers, ", "), c.registry.URL))
	viewd := c.start("viewd", regexp.MustCompile(`level=ERROR`), binary, "run", c.dir)
	c.await(c.t, "viewd to be ready", func() string { return readiness(c.t, viewd) })
}

// awaitStreaming waits until every connector has taken its snapshot, and follows the log.
func (c *chain) awaitStreaming(connectors int) {
	c.await(c.t, "the snapshots", func() string {
		streaming := c.postgres.Run(c.t, "SELECT application_name FROM pg_stat_replication WHERE state = 'streaming'")
		if len(streaming) < connectors {
			return fmt.Sprintf("%d of %d connectors are streaming", len(streaming), connectors)
		}
		return ""
	})
}

// testHardCasesOccurred makes sure that Debezium sent what the comparisons are meant to cover.
func (c *chain) testHardCasesOccurred(t *testing.T) {
	if *fullIdentity {
		t.Skip("with REPLICA IDENTITY FULL, Debezium leaves nothing out")
	}
	const placeholder = "__debezium_unavailable_value"
	for name, parts := range map[string][]string{
		"a snapshot's row":                          {"things", `"op":"r"`},
		"an update without a before-image":          {"things", `"op":"u"`, `"before":null`},
		"an unchanged large column":                 {"things", `"op":"u"`, placeholder},
		"a key change with a large column left out": {"things", `"op":"c"`, placeholder},
		"a delete":   {"things", `"op":"d"`},
		"a truncate": {"labels", `"op":"t"`},
	} {
		count := 0
		for _, record := range c.kafka.Read(c.topic("schemaless") + ".public." + parts[0]) {
			if containsAll(record.Value, parts[1:]) {
				count++
			}
		}
		if t.Logf("%s: %d", name, count); count == 0 {
			t.Errorf("no message has %s", name)
		}
	}
}

func containsAll(text []byte, parts []string) bool {
	for _, part := range parts {
		if !bytes.Contains(text, []byte(part)) {
			return false
		}
	}
	return true
}
