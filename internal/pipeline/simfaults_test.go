package pipeline

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"viewd/internal/statefs/faultfs"
)

// expectedEvents lists what the default seeds must have, or the simulation has gone soft.
func expectedEvents() []string {
	events := []string{
		"an unknown outcome: committed", "an unknown outcome: aborted", "an unknown outcome: open", "an unknown outcome: late", "the bucket fails",
		"a pod is replaced while it runs", "a pod freezes", "the clock goes back", "the disk is lost", "the disk is an old one", "the disk is damaged",
		"every row is deleted", "compaction", "retention", "a topic is read again for its tombstones", "a commit is held to its checkpoint",
		"someone else writes", "an output is recreated", "an input is recreated", "an input grows", "an output grows", "the progress topic is lost",
		"edit: add", "edit: remove", "edit: change", "edit: roll back", "edit: reshape", "exit: fenced",
		"remedy: reset retention", "remedy: reset recreated", "remedy: reset partitions", "remedy: a foreign record", "remedy: an append view's retraction",
	}
	for _, step := range allSteps() {
		events = append(events, "crash at: "+step)
	}
	return events
}

func (s *simulation) act() {
	pick(s.rng,
		s.settle, s.settle, s.settle, s.crashAtAStep, s.crashAtAStep, s.crashAtAStep, s.restart, s.goAway, s.goAway, s.overlap, s.freeze,
		s.compact, s.compact, s.edit, s.edit, s.setClockBack, s.trim, s.meddleWithOutput, s.meddleWithOutput, s.meddleWithInput, s.meddleRarely,
		s.churn, s.outliveTombstones, s.regretAReset,
	)()
}

func (s *simulation) newest() *pod { return s.pods[len(s.pods)-1] }

func (s *simulation) someInput() string {
	return pick(s.rng, s.compile(s.edition.sql()).Tables...).Topic
}

// upset excuses the checkpoints so far from being used.
func (s *simulation) upset() { s.upsetAt, s.upsetClaim = s.auditor.epoch+1, s.cluster.claims+1 }

func (s *simulation) write(runs int) {
	for range runs {
		name := s.someInput()
		if s.chance(0.1) {
			name = pick(s.rng, inputTopics()...)
		}
		s.cluster.do(func() { s.history.extend(name) })
	}
}

func (s *simulation) newDisk() *faultfs.Disk {
	if s.diskless {
		return nil
	}
	return faultfs.New()
}

// nextDisk is the disk that a pod's successor finds.
func (s *simulation) nextDisk(left *faultfs.Disk) *faultfs.Disk {
	if left == nil {
		return nil
	}
	s.oldDisks = append(s.oldDisks, left)
	switch s.rng.IntN(12) {
	case 0:
		s.fault("the disk is lost")
		return faultfs.New()
	case 1, 2:
		s.fault("the disk is an old one")
		left = pick(s.rng, s.oldDisks...)
	case 3:
		files := pick(s.rng, ".sst", "MANIFEST-")
		s.fault("the disk is damaged", files)
		s.upset()
		left = left.AfterCrash(false)
		wantNoError(s.t, left.Damage("data", func(name string, content []byte) {
			for i := 0; i < len(content) && strings.Contains(name, files); i++ {
				content[i] ^= 0x55
			}
		}))
	}
	return left.AfterCrash(false)
}

func (s *simulation) someTrap(spring func(step string)) trap {
	step := pick(s.rng, allSteps()...)
	if s.bucket != nil && s.chance(0.3) {
		step = stepBucket
	}
	most := map[string]int{stepDescribe: 20, stepFetch: 12, stepOpen: 40, stepBucket: 6, stepConfirm: 1, stepClaim: 1, stepClaimed: 1}[step]
	return trap{step, s.rng.IntN(cmp.Or(most, 2)), func() { spring(step) }}
}

// crashAtAStep may strike a pod that is starting, or one that has input to commit.
func (s *simulation) crashAtAStep() {
	var p *pod
	powerCut := s.chance(0.5)
	t := s.someTrap(func(step string) {
		s.count("crash at: " + step)
		p.crash(powerCut)
	})
	if slices.Contains([]string{stepCreate, stepClaim, stepClaimed, stepOpen}, t.step) || s.chance(0.2) {
		s.restart()
	}
	p = s.newest()
	s.notef("%s is to crash at step %d of %s", p, t.after, t.step)
	p.setTrap(t)
	s.write(2)
	s.wait(s.upTo(simWatchEvery))
}

// freeze stops a pod's calls at some step, as a long pause or a broken network does. The
// world goes on, and may replace it.
func (s *simulation) freeze() {
	p, length := s.newest(), s.upTo(pick(s.rng, 100*time.Millisecond, time.Second))
	s.fault("a pod freezes", p, length)
	p.setTrap(s.someTrap(func(string) { p.frozenUntil = time.Now().Add(length) }))
	s.write(2)
	s.wait(s.upTo(20 * time.Millisecond))
	if s.chance(0.5) {
		s.overlap()
	}
	s.passTime(length)
}

// passTime has the input change and be compacted, twice, as the end of a tombstone takes.
func (s *simulation) passTime(length time.Duration) {
	s.write(s.rng.IntN(4))
	s.compact()
	time.Sleep(length)
	s.compact()
}

// down ends the newest pod, gently or not, and returns its disk.
func (s *simulation) down() *faultfs.Disk {
	p := s.newest()
	if s.chance(0.5) {
		s.kill(p)
	} else {
		s.notef("%s is told to stop", p)
		p.stop()
		<-p.done
	}
	s.pods = s.pods[:len(s.pods)-1]
	s.judge(p)
	return p.disk
}

func (s *simulation) kill(p *pod) {
	if !p.ended() {
		s.notef("%s is killed", p)
		p.mu.Lock()
		if !p.crashed {
			p.crash(s.seed%2 == 0)
		}
		p.mu.Unlock()
	}
	<-p.done
}

func (s *simulation) restart() { s.launch(s.nextDisk(s.down())) }

// goAway leaves the pipeline down for long enough that tombstones may expire.
func (s *simulation) goAway() {
	disk := s.down()
	s.passTime(s.upTo(time.Second))
	s.launch(s.nextDisk(disk))
}

// overlap starts a second pod beside one that has claimed, as a rolling update does.
func (s *simulation) overlap() {
	if old := s.newest(); old.log.claim > 0 && len(s.pods) == 1 && !old.ended() {
		s.fault("a pod is replaced while it runs")
		disk := s.newDisk()
		if len(s.oldDisks) > 0 {
			disk = pick(s.rng, s.oldDisks...).AfterCrash(false)
		}
		s.launch(disk)
	}
}

func (s *simulation) setClockBack() {
	if p := s.newest(); s.maxSkew > 0 {
		p.skew = min(p.skew, -s.upTo(s.maxSkew))
		s.fault("the clock goes back", p, p.skew)
	}
}

func (s *simulation) edit() {
	next := s.edition
	kind := pick(s.rng, "add", "remove", "change", "change", "roll back")
	switch {
	case kind == "add":
		next.chosen |= s.someView()
	case kind == "remove":
		for next.chosen&(next.chosen-1) != 0 && next == s.edition {
			next.chosen &^= s.someView()
		}
	case kind == "change":
		next.threshold, next.renamed, next.skips = pick(s.rng, 0, 3), next.renamed != s.chance(0.3), next.skips != s.chance(0.5)
	case len(s.editions) > 0:
		next = pick(s.rng, s.editions...)
	}
	if next == s.edition {
		return
	}
	s.fault("edit: " + kind)
	s.editions, s.edition = append(s.editions, s.edition), next
	pods := s.started
	if s.chance(0.3) {
		s.overlap()
	}
	if s.started == pods {
		s.restart()
	}
}
