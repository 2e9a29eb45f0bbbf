// Package kafkatest gives tests a Kafka cluster, and a client for it that shares
// no code with viewd's own.
package kafkatest

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"viewd/internal/broker"
)

const brokersVariable = "VIEWD_TEST_KAFKA"

// External reports whether Brokers gives a cluster from outside the test.
func External() bool { return os.Getenv(brokersVariable) != "" }

// Brokers returns the comma-separated addresses in VIEWD_TEST_KAFKA, or else that
// of a new embedded broker. An external cluster is shared, so use Name.
func Brokers(t testing.TB) []string {
	t.Helper()
	if External() {
		return strings.Split(os.Getenv(brokersVariable), ",")
	}
	return []string{Embedded(t).Addr()}
}

// Embedded starts a broker that lasts as long as the test.
func Embedded(t testing.TB) *broker.Broker {
	t.Helper()
	b, err := broker.Start("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

// Name returns a new name for a topic, a pipeline or a transactional id. It is
// prefix, an underscore, and lower-case letters and digits.
func Name(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()[:12]) }
