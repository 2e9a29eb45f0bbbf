package broker_test

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"

	"viewd/internal/broker"
	"viewd/internal/kafkatest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestAProducerMayCreateATopic(t *testing.T) {
	b := kafkatest.Embedded(t)
	client := kafkatest.NewClient(t, []string{b.Addr()})
	client.Producer(kgo.AllowAutoTopicCreation()).Produce(kafkatest.Record("orders", "k", "v"))
	if records := client.Read("orders"); len(records) != 1 || string(records[0].Value) != "v" {
		t.Errorf("the topic holds %v", records)
	}
	if partitions := len(b.Cluster().PartitionInfos("orders")); partitions != 1 {
		t.Errorf("it has %d partitions", partitions)
	}
}

func TestAPortIsTakenUntilClose(t *testing.T) {
	first := kafkatest.Embedded(t)
	if _, err := broker.Start(first.Addr()); err == nil || !strings.Contains(err.Error(), first.Addr()+`": the port is already in use`) {
		t.Fatalf("got %v", err)
	}
	first.Close()
	second, err := broker.Start(first.Addr())
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	if second.Addr() != first.Addr() {
		t.Errorf("it listens at %s, want %s", second.Addr(), first.Addr())
	}
}

func TestAMalformedAddress(t *testing.T) {
	if _, err := broker.Start("9092"); err == nil || !strings.Contains(err.Error(), "missing port") {
		t.Fatalf("got %v", err)
	}
}
