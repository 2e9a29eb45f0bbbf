package main

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// heapAllowance is the heap beside the state: fetches, an epoch's scratch, a commit's records.
const heapAllowance = 112 << 20

// softLimit is the memory at which Go collects without waiting for the heap to grow. It
// stays clear of the live heap, since what cannot be spilled may outgrow state.memory,
// and the collector would then run all the time to no end.
func softLimit(stateMemory, liveHeap int64) int64 {
	return max(stateMemory+stateMemory/3+heapAllowance, liveHeap+liveHeap/4)
}

// limitMemory keeps Go's soft memory limit in step with state.memory until restore is
// called, unless GOMEMLIMIT has set one.
func (a *app) limitMemory(stateMemory int64) (restore func()) {
	if limit, _ := a.lookupEnv("GOMEMLIMIT"); limit != "" || stateMemory <= 0 {
		return func() {}
	}
	before := debug.SetMemoryLimit(softLimit(stateMemory, 0))
	ctx, stop := context.WithCancel(context.Background())
	var following sync.WaitGroup
	following.Go(func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
				metrics.Read(live)
				debug.SetMemoryLimit(softLimit(stateMemory, int64(live[0].Value.Uint64())))
			}
		}
	})
	return func() {
		stop()
		following.Wait()
		debug.SetMemoryLimit(before)
	}
}
