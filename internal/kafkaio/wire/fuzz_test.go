package wire

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// FuzzFetch checks that a response holds no more than its bytes can account for.
func FuzzFetch(f *testing.F) {
	response := kmsg.FetchResponse{Version: fetchVersion, Topics: []kmsg.FetchResponseTopic{{Topic: "a", Partitions: []kmsg.FetchResponseTopicPartition{
		{AbortedTransactions: make([]kmsg.FetchResponseTopicPartitionAbortedTransaction, 2), RecordBatches: []byte("batch")}, {Partition: 1},
	}}}}
	f.Add(response.AppendTo(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		fetched, _ := scanFetch(&scanner{rest: data}, nil)
		size := 0
		for _, partition := range fetched {
			size += 42 + 16*len(partition.Aborted) + len(partition.Batches)
		}
		if size > len(data) {
			t.Errorf("%d bytes gave partitions that take %d", len(data), size)
		}
		flexible := &scanner{rest: data}
		flexible.skipTags()
		if field := flexible.compactBytes(); flexible.err != nil && field != nil {
			t.Errorf("got %q after %v", field, flexible.err)
		}
	})
}
