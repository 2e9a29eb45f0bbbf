package inspect

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"viewd/internal/kafkaio"
	"viewd/internal/kafkatest"
	"viewd/internal/topic"
)

func TestTakeSharesTheLimitAmongPartitions(t *testing.T) {
	brokers := []string{kafkatest.Embedded(t).Addr()}
	client := kafkatest.NewClient(t, brokers)
	name, producer := client.Topic(4), client.Producer(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	for partition, size := range []int{20, 0, 1, 10} {
		for range size {
			producer.Produce(&kgo.Record{Topic: name, Partition: int32(partition), Value: []byte("{}")})
		}
	}
	log, err := kafkaio.Open(t.Context(), kafkaio.Config{Brokers: brokers})
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	for limit, want := range map[int]string{1: "2/0", 8: "0/0 0/1 0/19 2/0 3/0 3/1 3/8 3/9"} {
		sample, err := Take(t.Context(), log, name, limit)
		if err != nil {
			t.Fatal(err)
		}
		var places []string
		for _, m := range sample.Messages {
			places = append(places, fmt.Sprintf("%d/%d", m.Partition, m.Offset))
		}
		if slices.Sort(places); strings.Join(places, " ") != want {
			t.Errorf("limit %d: got %v, want %s", limit, places, want)
		}
	}
}

func TestDDLWarnsOfTombstonesThatItCannotRead(t *testing.T) {
	const row = `{"id":1,"bin":2}`
	for want, messages := range map[string][][2]string{
		"delete_prefix = true":        {{row, row}, {`{"id":1}`, ""}},
		"Tombstones then name no row": {{"[1]", row}, {"[1]", ""}},
		"differs from the value's":    {{`{"id":3}`, row}, {`{"id":3}`, ""}},
		"1 of 2 messages have no key": {{`{"id":1}`, row}, {"", ""}},
		"the table needs a key":       {{"", row}, {"", ""}},
	} {
		sample := Sample{Topic: "t"}
		for _, m := range messages {
			sample.Messages = append(sample.Messages, Message{Message: topic.Message{Key: []byte(m[0]), Value: []byte(m[1])}})
		}
		if ddl, err := sample.DDL(); err != nil || !strings.Contains(ddl, want) {
			t.Errorf("%q is not in %s (%v)", want, ddl, err)
		}
	}
}
