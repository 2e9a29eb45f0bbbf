package pipeline

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"sort"
	"time"

	"viewd/internal/topic"
)

// history writes random input, and remembers what each message means.
type history struct {
	cluster *memCluster
	rng     *rand.Rand
	now     func() time.Time
	changes map[*memPartition][]change
	latest  *tables // only its edges count, which must never fall below none
	// undecided has the partitions with an open transaction, and whether that will commit.
	undecided map[*memPartition]bool
}

// change is a message and its effect, which is nil for a bad message.
type change struct {
	key, value string // empty for null
	effect     func(*tables)
	offset     int64
}

func inputTopics() []string { return []string{"items", "teams", "events", "edges", "book"} }

func keyedInput(name string) bool { return name != "events" && name != "edges" }

func newHistory(cluster *memCluster, rng *rand.Rand, now func() time.Time) *history {
	h := &history{cluster, rng, now, map[*memPartition][]change{}, newTables(), map[*memPartition]bool{}}
	for _, name := range inputTopics() {
		h.create(name)
	}
	return h
}

// create replaces any topic of the name.
func (h *history) create(name string) {
	compacted := name == "items" || name == "teams"
	h.cluster.create(name, 1+h.rng.IntN(2), compacted)
	if h.cluster.topics[name].alsoDeletes = compacted && h.rng.IntN(4) == 0; name == "edges" {
		clear(h.latest.edges)
	}
}

// extend writes a few messages to one partition: plainly, or in a transaction that commits
// or aborts, now or the next time.
func (h *history) extend(name string) {
	p := topic.Partition{Topic: name, Index: h.rng.Int32N(int32(len(h.cluster.topics[name].partitions)))}
	partition, transactional := h.cluster.partition(p), h.rng.IntN(3) == 0
	h.decide(partition)
	aborted := transactional && h.rng.IntN(4) == 0
	for range 1 + h.rng.IntN(6) {
		if aborted {
			partition.skip()
		} else {
			h.write(p, h.invent(p), transactional)
		}
		partition.slots[partition.end()-1].pending = transactional
	}
	if transactional {
		if h.undecided[partition] = !aborted; h.rng.IntN(4) > 0 {
			h.decide(partition)
		}
	}
}

// purge deletes every row of a keyed table.
func (h *history) purge(name string) {
	count := len(h.cluster.topics[name].partitions)
	for id := range 10 {
		p, c := topic.Partition{Topic: name, Index: int32(id % count)}, change{key: fmt.Sprintf(`{"id":%d}`, id)}
		switch h.decide(h.cluster.partition(p)); {
		case name == "items":
			c.effect = func(t *tables) { delete(t.items, id) }
		case name == "teams" && id < 4:
			c.effect = func(t *tables) { delete(t.teams, id) }
		case name == "book" && id < 4:
			c = dropSide(id)
		default:
			continue
		}
		h.write(p, c, false)
	}
}

func (h *history) write(p topic.Partition, c change, transactional bool) {
	partition := h.cluster.partition(p)
	if c.offset = partition.end(); p.Topic == "edges" {
		c.effect(h.latest)
	}
	h.changes[partition] = append(h.changes[partition], c)
	partition.add(message(c.key, c.value), transactional)
}

func (h *history) decide(partition *memPartition) {
	if commit, open := h.undecided[partition]; open {
		partition.settle(commit)
		delete(h.undecided, partition)
	}
}

// message takes an empty string for null.
func message(key, value string) (m topic.Message) {
	if key != "" {
		m.Key = []byte(key)
	}
	if value != "" {
		m.Value = []byte(value)
	}
	return m
}

// between returns the changes in a stretch of a partition.
func (h *history) between(partition *memPartition, from, to int64) []change {
	all := h.changes[partition]
	index := func(offset int64) int {
		return sort.Search(len(all), func(i int) bool { return all[i].offset >= offset })
	}
	return all[index(from):index(max(from, to))]
}

func (h *history) invent(p topic.Partition) change {
	// id is one of a few numbers that belong to this partition.
	id := func(choices int) int {
		count := len(h.cluster.topics[p.Topic].partitions)
		return h.rng.IntN(max(1, choices/count))*count + int(p.Index)
	}
	switch keyed := h.cluster.topics[p.Topic].compacted; {
	case keyed && h.rng.IntN(12) == 0: // its key is its own, so compaction keeps it
		return change{key: fmt.Sprintf(`{"id":%d}`, 1000+4*h.cluster.partition(p).end()+int64(p.Index)), value: `{"broken`}
	case p.Topic == "items":
		return h.inventItem(id(10))
	case p.Topic == "teams":
		return h.inventTeam(id(4))
	case p.Topic == "edges":
		return h.inventEdge([2]int{id(6), h.rng.IntN(6)})
	case p.Topic == "book":
		return h.inventLevel([2]int{id(4), h.rng.IntN(5)})
	}
	event := [2]int{h.rng.IntN(4), h.rng.IntN(20)}
	return change{value: fmt.Sprintf(`{"team":%d,"n":%d}`, event[0], event[1]), effect: func(t *tables) { t.events = append(t.events, event) }}
}

func (h *history) inventItem(id int) change {
	key := fmt.Sprintf(`{"id":%d}`, id)
	if h.rng.IntN(4) == 0 {
		return change{key: key, effect: func(t *tables) { delete(t.items, id) }}
	}
	it := item{team: h.rng.IntN(4), due: h.now().Add(time.Duration(h.rng.IntN(300)-100) * time.Millisecond).Truncate(time.Millisecond)}
	if n := h.rng.IntN(10) - 2; h.rng.IntN(6) > 0 {
		it.n = &n
	}
	n, _ := json.Marshal(it.n)
	value := fmt.Sprintf(`{"id":%d,"team":%d,"n":%s,"due":%q}`, id, it.team, n, it.due.Format(time.RFC3339Nano))
	return change{key: key, value: value, effect: func(t *tables) { t.items[id] = it }}
}

func (h *history) inventTeam(id int) change {
	key := fmt.Sprintf(`{"id":%d}`, id)
	if h.rng.IntN(4) == 0 {
		value := []string{"", `{"op":"d","before":` + key + `,"after":null}`}[h.rng.IntN(2)]
		return change{key: key, value: value, effect: func(t *tables) { delete(t.teams, id) }}
	}
	next := team{string(rune('a' + h.rng.IntN(5))), h.rng.IntN(5)}
	value := fmt.Sprintf(`{"op":"%c","before":null,"after":{"id":%d,"name":%q,"size":%d}}`, "cur"[h.rng.IntN(3)], id, next.name, next.size)
	return change{key: key, value: value, effect: func(t *tables) { t.teams[id] = next }}
}

func (h *history) inventEdge(edge [2]int) change {
	diff := 1 + h.rng.IntN(2)
	if count := h.latest.edges[edge]; count > 0 {
		diff = -1 - h.rng.IntN(count)
	}
	return change{value: fmt.Sprintf(`{"row":{"src":%d,"dst":%d},"diff":%d}`, edge[0], edge[1], diff), effect: func(t *tables) {
		if t.edges[edge] += diff; t.edges[edge] == 0 {
			delete(t.edges, edge)
		}
	}}
}

func dropSide(side int) change {
	return change{key: fmt.Sprintf(`{"side":%d}`, side), effect: func(t *tables) {
		maps.DeleteFunc(t.book, func(level [2]int, _ int) bool { return level[0] == side })
	}}
}

func (h *history) inventLevel(level [2]int) change {
	key, qty := fmt.Sprintf(`{"side":%d,"level":%d}`, level[0], level[1]), h.rng.IntN(30)
	switch h.rng.IntN(8) {
	case 0:
		return change{key: key, effect: func(t *tables) { delete(t.book, level) }}
	case 1:
		return dropSide(level[0])
	}
	return change{key: key, value: fmt.Sprintf(`{"qty":%d}`, qty), effect: func(t *tables) { t.book[level] = qty }}
}
