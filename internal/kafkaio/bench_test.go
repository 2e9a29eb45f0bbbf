package kafkaio

import (
	"fmt"
	"testing"

	"viewd/internal/topic"
)

// The embedded broker's time and allocations count too. Set VIEWD_TEST_KAFKA to
// measure the client alone.

func transactionOf(name string, partitions, count int) topic.Transaction {
	records := &topic.Records{Topic: name, Partitions: partitions}
	for i := range count {
		records.Add(fmt.Appendf(nil, `{"id":%d}`, i), fmt.Appendf(nil, `{"id":%d,"note":"%064d"}`, i, i))
	}
	return topic.Transaction{Outputs: []*topic.Records{records}, Consumed: at(name, 0)}
}

func BenchmarkCommit(b *testing.B) {
	for _, count := range []int{10, 100_000} {
		b.Run(fmt.Sprint(count, "_records"), func(b *testing.B) {
			f := anyKafka(b)
			txn := transactionOf(f.Topic(4), 4, count)
			f.must(f.log.Claim(f.ctx))
			b.ReportAllocs()
			for b.Loop() {
				_, err := f.log.Commit(f.ctx, txn)
				f.must(err)
			}
		})
	}
}

func BenchmarkReadAMillion(b *testing.B) {
	f := anyKafka(b)
	const count = 1_000_000
	f.must(f.log.Claim(f.ctx))
	from, err := f.log.Commit(f.ctx, transactionOf(f.Topic(4), 4, count))
	f.must(err)
	for p := range from {
		from[p] = 0
	}
	b.ReportAllocs()
	for b.Loop() {
		r := f.log.Read(from)
		for read := 0; read < count; {
			fetch, err := r.Next(f.ctx)
			f.must(err)
			for _, chunk := range fetch.Chunks {
				read += len(chunk.Messages)
			}
			fetch.Release()
		}
		r.Close()
	}
}
