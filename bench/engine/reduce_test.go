package engine

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"runtime"
	"testing"
	"time"

	"viewd/arrange"
	"viewd/internal/lattice"
	"viewd/reduce"
)

var (
	churnKeys       = flag.Int("churn.keys", 50_000, "keys of churn")
	multimomentKeys = flag.Int("multimoment.keys", 10_000, "keys of multimoment")
	moments         = flag.Int("multimoment.times", 4, "times that multimoment retires in a round")
	wideKeys        = flag.Int("wide.keys", 20_000, "keys of wide")
	wideBytes       = flag.Int("wide.bytes", 48, "bytes in a value of wide, at least 32")
	rounds          = flag.Int("rounds", 16, "rounds of churn, multimoment and wide")
	warmRounds      = flag.Int("rounds.warm", 6, "of those, the first ones that are not counted")
)

// maxWorkload keeps the largest value of each key. At every time each key gets a new
// largest, and from time 2 loses the one before.
type maxWorkload struct {
	keys, timesPerRound int
	initial             []uint64 // the times whose values are there at time 0
	value               func(dst []byte, key, time uint64) []byte
}

func numbers(keys, timesPerRound int) maxWorkload {
	const firstTime = 1000
	return maxWorkload{keys, timesPerRound, []uint64{1<<64 - firstTime, 1<<64 - firstTime + 1}, func(dst []byte, _, time uint64) []byte {
		return binary.BigEndian.AppendUint64(dst, firstTime+time)
	}}
}

func texts(keys, size int) maxWorkload {
	return maxWorkload{keys, 1, []uint64{0}, func(dst []byte, key, time uint64) []byte {
		return append(fmt.Appendf(dst, "%016x%016x", key, time), bytes.Repeat([]byte("x"), size-32)...)
	}}
}

type update struct {
	key, value []byte
	diff       int64
}

func (w maxWorkload) updates(time uint64) (updates []update) {
	for key := range uint64(w.keys) {
		add := func(time uint64, diff int64) {
			updates = append(updates, update{binary.BigEndian.AppendUint64(nil, key), w.value(nil, key, time), diff})
		}
		switch time {
		case 0:
			for _, initial := range w.initial {
				add(initial, 1)
			}
		case 1:
			add(time, 1)
		default:
			add(time, 1)
			add(time-1, -1)
		}
	}
	return updates
}

// largest takes the last value, since they come in byte order.
func largest(wave *reduce.Wave) {
	for i := range wave.Len() {
		_, values := wave.Input(i)
		wave.Emit(i, values[len(values)-1].Value, 1)
	}
}

// run returns the mean time of a counted round: arranging, reducing and merging.
func (w maxWorkload) run(tb testing.TB, rounds, warm int) time.Duration {
	hash, operator := arrange.SeededHash(1), reduce.New(largest, reduce.DefaultBudget)
	var input, output arrange.Spine
	var arena arrange.Updates
	var counted time.Duration
	next := uint64(0)
	for round := -1; round < rounds; round++ { // round -1 is time 0
		lower, byTime := next, [][]update{w.updates(next)}
		for next++; round >= 0 && len(byTime) < w.timesPerRound; next++ {
			byTime = append(byTime, w.updates(next))
		}
		runtime.GC() // of the input's garbage, which is not the engine's
		began := time.Now()
		for i, updates := range byTime {
			for _, u := range updates {
				arena.Add(arrange.Key{Hash: hash(u.key), Bytes: u.key}, u.value, u.diff)
			}
			input.Insert(arena.Seal(lattice.At(lower + uint64(i))))
		}
		result := operator.Retire(reduce.Step{
			Novel: input.Novel(), Prior: input.Prior(), Output: output.Batches(),
			Lower: lattice.Frontier{lattice.At(lower)}, Upper: lattice.Frontier{lattice.At(next)},
		})
		input.Waste(result.InputWaste)
		output.Waste(result.OutputWaste)
		output.Insert(result.Corrections)
		input.Advance(lattice.At(next - 1))
		output.Advance(lattice.At(next - 1))
		if round >= warm {
			counted += time.Since(began)
		}
		if want := 2 * w.keys * len(byTime); round >= 0 && result.Corrections.Len() != want {
			tb.Fatalf("round %d made %d corrections, want %d", round, result.Corrections.Len(), want)
		}
	}
	w.check(tb, output.Batches(), next-1)
	return counted / time.Duration(rounds-warm)
}

func (w maxWorkload) check(tb testing.TB, output []*arrange.Batch, time uint64) {
	var reader arrange.Reader
	reader.Reset(output)
	rows := 0
	for key, ok := reader.NextKey(); ok; key, ok = reader.NextKey() {
		for value, count := reader.NextCount(); count != 0; value, count = reader.NextCount() {
			if rows++; count != 1 || !bytes.Equal(value, w.value(nil, binary.BigEndian.Uint64(key.Bytes), time)) {
				tb.Fatalf("key %x has %d of %q", key.Bytes, count, value)
			}
		}
	}
	if rows != w.keys {
		tb.Fatalf("%d rows, want %d", rows, w.keys)
	}
}

// reportRounds reports the mean of run's results in place of the whole run's time.
func reportRounds(b *testing.B, run func() time.Duration) {
	var sum time.Duration
	for b.Loop() {
		sum += run()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(sum.Seconds()*1000/float64(b.N), "ms/round")
}

func BenchmarkChurn(b *testing.B) {
	reportRounds(b, func() time.Duration { return numbers(*churnKeys, 1).run(b, *rounds, *warmRounds) })
}

func BenchmarkMultimoment(b *testing.B) {
	reportRounds(b, func() time.Duration { return numbers(*multimomentKeys, *moments).run(b, *rounds, *warmRounds) })
}

func BenchmarkWide(b *testing.B) {
	reportRounds(b, func() time.Duration { return texts(*wideKeys, *wideBytes).run(b, *rounds, *warmRounds) })
}

func TestMaxWorkloadsGiveTheirAnswers(t *testing.T) {
	for _, w := range []maxWorkload{numbers(300, 1), numbers(300, 4), texts(300, 48)} {
		w.run(t, 5, 1)
	}
}
