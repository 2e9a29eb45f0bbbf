// Package workers runs one piece of work on every share of the hash space.
package workers

import "sync"

// Below this many records, waking another thread and warming its cache costs more CPU
// than the time that it saves is worth.
const worthSharing = 4096

// Pool is a number of workers. A worker is the owner of a share of the state, not a
// lasting goroutine: small steps run all the workers in turn on the caller's.
type Pool struct {
	// Count is the number of workers.
	Count int
	// Eager runs even the smallest step in parallel, so that tests can meet races.
	Eager bool
}

// Each calls work once for every worker, and returns when all the calls have.
// records is roughly how many records they will handle between them.
func (p Pool) Each(records int, work func(worker int)) {
	if p.Count == 1 || records < worthSharing && !p.Eager {
		for worker := range p.Count {
			work(worker)
		}
		return
	}
	var group sync.WaitGroup
	for worker := 1; worker < p.Count; worker++ {
		group.Go(func() { work(worker) })
	}
	work(0)
	group.Wait()
}
