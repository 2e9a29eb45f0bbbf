package pipeline

import (
	"time"

	"viewd/internal/statefs/faultfs"
)

// The plots here line up faults that would seldom meet by chance.

// churn has the input change and be compacted between a pod's fetches.
func (s *simulation) churn() {
	if s.chance(0.5) {
		s.restart()
	}
	for range 4 {
		s.write(3)
		s.compact()
		s.wait(s.upTo(3 * time.Millisecond))
	}
}

// backUp stops the pod when it has published everything, and returns its disk.
func (s *simulation) backUp() *faultfs.Disk {
	s.settle()
	p := s.newest()
	s.notef("%s is told to stop, and backed up", p)
	p.stop()
	<-p.done
	return s.down()
}

func copyOf(disk *faultfs.Disk) *faultfs.Disk {
	if disk == nil {
		return nil
	}
	return disk.AfterCrash(false)
}

// outliveTombstones has rows deleted, and their tombstones expire, behind the back of a
// frozen pod or of a checkpoint.
func (s *simulation) outliveTombstones() {
	life := s.cluster.tombstoneLife
	if life > time.Second {
		return
	}
	purge := func() {
		name := s.someInput()
		s.fault("every row is deleted", name)
		s.cluster.do(func() { s.history.purge(name) })
	}
	if s.write(3); s.chance(0.4) {
		s.settle()
		p := s.newest()
		p.mu.Lock()
		p.frozenUntil = time.Now().Add(2 * life)
		p.mu.Unlock()
		purge()
		s.passTime(life)
		return
	}
	backup := s.backUp()
	s.launch(copyOf(backup))
	purge()
	s.backUp()
	s.passTime(life)
	s.launch(copyOf(backup))
	s.settle()
}

// regretAReset has history lost and the loss accepted, and then brings back a checkpoint that has it.
func (s *simulation) regretAReset() {
	s.write(3)
	backup := s.backUp()
	s.launch(copyOf(backup))
	if s.settle(); s.failed() {
		return
	}
	s.trim()
	if s.chance(0.4) {
		s.loseProgress(func(*faultfs.Disk) *faultfs.Disk { return s.newDisk() })
	} else {
		s.down()
		s.launch(s.newDisk())
	}
	for range 3 {
		s.write(1)
		s.settle()
	}
	s.down()
	s.launch(copyOf(backup))
}
