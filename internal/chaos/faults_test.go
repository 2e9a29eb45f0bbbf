//go:build integration && unix

package chaos

import (
	"context"
	"os"
	"syscall"
	"time"
)

type fault struct {
	name   string
	inject func(*storm)
}

var faults = []fault{
	{"kill", (*storm).restart},
	{"kill in a transaction", func(s *storm) { s.freezeInTransaction(); s.restart() }},
	{"kill while starting", func(s *storm) { s.restart(); s.sleep(300 * time.Millisecond); s.restart() }},
	{"terminate", (*storm).terminate},
	{"wipe", (*storm).wipe},
	{"pause past the timeout", (*storm).pause},
	{"overlap", (*storm).overlap},
	{"zombie", (*storm).zombie},
	{"kill a broker", func(s *storm) { s.cluster.crash(s.upTo(4*time.Second), s.rng.IntN(3)) }},
	{"kill the coordinator", (*storm).killCoordinator},
}

func (s *storm) kill() {
	s.requireRunning()
	s.active.signal(syscall.SIGKILL)
	<-s.active.ended
}

func (s *storm) restart() {
	s.kill()
	s.active = s.spawn(s.active.disk)
}

func (s *storm) wipe() {
	s.kill()
	must(s.t, os.RemoveAll(s.active.disk))
	s.active = s.spawn(s.active.disk)
}

func (s *storm) terminate() {
	s.await("a start", s.active.caughtUp)
	s.active.signal(syscall.SIGTERM)
	s.exits(s.active, 0, "stopped")
	s.active = s.spawn(s.active.disk)
}

// transaction returns the state of the pipeline's transaction and its coordinator, or nothing during an outage.
func (s *storm) transaction() (state string, coordinator int32) {
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Second)
	defer cancel()
	described, _ := s.admin.DescribeTransactions(ctx, "viewd."+pipelineName)
	return described["viewd."+pipelineName].State, described["viewd."+pipelineName].Coordinator
}

// freezeInTransaction stops the process at a moment when its transaction is open.
func (s *storm) freezeInTransaction() {
	s.await("a start", s.active.caughtUp)
	s.await("an open transaction", func() bool {
		s.active.signal(syscall.SIGSTOP)
		time.Sleep(50 * time.Millisecond) // for a request that was already sent
		if state, _ := s.transaction(); state == "Ongoing" {
			return true
		}
		s.active.signal(syscall.SIGCONT)
		s.sleep(30 * time.Millisecond)
		return false
	})
}

// pause lasts until Kafka has aborted the transaction. The same process must then carry on.
func (s *storm) pause() {
	for state := ""; state != "CompleteAbort"; {
		s.freezeInTransaction()
		s.await("the transaction's end", func() bool {
			state, _ = s.transaction()
			return state == "CompleteAbort" || state == "CompleteCommit"
		})
		s.active.signal(syscall.SIGCONT)
	}
	s.awaitCommits()
}

// otherDisk has an old checkpoint, or none.
func (s *storm) otherDisk() string {
	if s.active.disk == s.disks[0] {
		return s.disks[1]
	}
	return s.disks[0]
}

// overlap starts a second process beside one that is publishing. Only the second may be left.
func (s *storm) overlap() {
	s.await("a start", s.active.caughtUp)
	old := s.active
	s.active = s.spawn(s.otherDisk())
	s.exits(old, 1, "taken over")
}

// zombie wakes a process in the middle of a transaction, after another has taken its place.
func (s *storm) zombie() {
	s.freezeInTransaction()
	old := s.active
	s.active = s.spawn(s.otherDisk())
	s.await("the successor's start", s.active.caughtUp)
	s.sleep(500 * time.Millisecond)
	old.signal(syscall.SIGCONT)
	s.exits(old, 1, "taken over")
}

// killCoordinator sometimes takes a second broker too, and with it the whole cluster's quorum.
func (s *storm) killCoordinator() {
	var state string
	var id int32
	s.await("a coordinator", func() bool {
		state, id = s.transaction()
		return state != ""
	})
	nodes := []int{int(id) - 1}
	if s.rng.IntN(4) == 0 {
		nodes = append(nodes, int(id)%3)
	}
	s.cluster.crash(s.upTo(4*time.Second), nodes...)
}
