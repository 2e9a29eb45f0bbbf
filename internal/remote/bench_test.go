package remote

import (
	"context"
	"encoding/binary"
	"runtime"
	"testing"

	"viewd/arrange"
	"viewd/internal/blob"
	"viewd/internal/lattice"
	"viewd/state"
)

// heapWatcher notes the most that is alive while an object is on its way.
type heapWatcher struct {
	blob.Bucket
	peak uint64
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func (h *heapWatcher) Put(ctx context.Context, key string, data []byte) error {
	h.peak = max(h.peak, liveHeap())
	return h.Bucket.Put(ctx, key, data)
}

func (h *heapWatcher) Get(ctx context.Context, key string) ([]byte, error) {
	data, err := h.Bucket.Get(ctx, key)
	h.peak = max(h.peak, liveHeap())
	return data, err
}

// BenchmarkTransferMemory sends one large batch through a folder, and reports how much
// more heap that takes than the stores at rest.
func BenchmarkTransferMemory(b *testing.B) {
	const rows, rowSize = 128 << 10, 1 << 10
	open := func() *state.Store {
		store, err := state.Open(b.TempDir(), quiet())
		must(b, err)
		b.Cleanup(func() { must(b, store.Close()) })
		return store
	}
	source := open()
	updates, value := new(arrange.Updates), make([]byte, rowSize)
	for i := range uint64(rows) {
		key := binary.BigEndian.AppendUint64(nil, i)
		updates.Add(arrange.Key{Hash: arrange.SeededHash(1)(key), Bytes: key}, value, 1)
	}
	must(b, source.Save(state.Position{Lineage: lineage, Commit: 1}, state.Arrangements{"a": {{updates.Seal(lattice.At(1))}}}))

	for range b.N {
		bucket, target := &heapWatcher{Bucket: blob.Folder(b.TempDir())}, open()
		writer, atRest := archiveIn(bucket).NewWriter(1), liveHeap()
		report := func(unit string) {
			b.ReportMetric((float64(bucket.peak)-float64(atRest))/(1<<20), unit)
			bucket.peak = 0
		}
		must(b, upload(b.Context(), writer, source))
		report("upload-heap-MiB")
		if restored, err := restore(b, archiveIn(bucket), target); !restored {
			b.Fatal("nothing was restored: ", err)
		}
		report("restore-heap-MiB")
		b.ReportMetric(float64(writer.Sent())/(1<<20), "sent-MiB")
	}
}
