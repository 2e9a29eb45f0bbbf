package pipeline

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"

	"viewd/internal/topic"
)

// history writes random input, and remembers what each message means.
type history struct {
	cluster *memCluster
	rng     *rand.Rand
	changes map[topic.Partition][]change
	latest  *tables
}

// change is a message and its effect, which is nil for a bad message.
type change struct {
	key, value string // empty for null
	effect     func(*tables)
	offset     int64
}

const inputPartitions = 2

func inputTopics() []string { return []string{"items", "teams", "events", "edges", "book"} }

func newHistory(cluster *memCluster, rng *rand.Rand) *history {
	for _, name := range inputTopics() {
		cluster.create(name, inputPartitions, name == "items" || name == "teams")
	}
	return &history{cluster, rng, map[topic.Partition][]change{}, newTables()}
}

// extend writes a few messages to one partition: plainly, in a transaction, or in one that aborts.
func (h *history) extend() {
	p := topic.Partition{Topic: inputTopics()[h.rng.IntN(len(inputTopics()))], Index: h.rng.Int32N(inputPartitions)}
	partition, transactional := h.cluster.partition(p), h.rng.IntN(3) == 0
	aborted := transactional && h.rng.IntN(4) == 0
	for range 1 + h.rng.IntN(6) {
		if aborted {
			partition.skip()
			continue
		}
		c := h.invent(p)
		if c.offset = partition.end(); c.effect != nil {
			c.effect(h.latest)
		}
		h.changes[p] = append(h.changes[p], c)
		partition.add(message(c.key, c.value), transactional)
	}
	if transactional {
		partition.skip()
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

// at returns the tables, and the bad messages, up to some offsets.
func (h *history) at(offsets topic.Offsets) (_ *tables, bad map[string]int) {
	t, bad := newTables(), map[string]int{}
	for p, changes := range h.changes {
		for _, c := range changes {
			switch {
			case c.offset >= offsets[p]:
			case c.effect == nil:
				bad[fmt.Sprintf("%s/%d/%d %s %s", p.Topic, p.Index, c.offset, c.key, c.value)]++
			default:
				c.effect(t)
			}
		}
	}
	return t, bad
}

func (h *history) invent(p topic.Partition) change {
	// id is one of a few numbers that belong to this partition.
	id := func(choices int) int { return h.rng.IntN(choices)*inputPartitions + int(p.Index) }
	switch keyed := h.cluster.topics[p.Topic].compacted; {
	case keyed && h.rng.IntN(12) == 0: // its key is its own, so compaction keeps it
		return change{key: fmt.Sprintf(`{"id":%d}`, 1000+h.cluster.partition(p).end()), value: `{"broken`}
	case p.Topic == "items":
		return h.inventItem(id(8))
	case p.Topic == "teams":
		return h.inventTeam(id(2))
	case p.Topic == "edges":
		return h.inventEdge([2]int{id(3), h.rng.IntN(6)})
	case p.Topic == "book":
		return h.inventLevel([2]int{id(2), h.rng.IntN(5)})
	}
	event := [2]int{h.rng.IntN(4), h.rng.IntN(20)}
	return change{value: fmt.Sprintf(`{"team":%d,"n":%d}`, event[0], event[1]), effect: func(t *tables) { t.events = append(t.events, event) }}
}

func (h *history) inventItem(id int) change {
	key := fmt.Sprintf(`{"id":%d}`, id)
	if h.rng.IntN(4) == 0 {
		return change{key: key, effect: func(t *tables) { delete(t.items, id) }}
	}
	it := item{team: h.rng.IntN(4)}
	if n := h.rng.IntN(10) - 2; h.rng.IntN(6) > 0 {
		it.n = &n
	}
	n, _ := json.Marshal(it.n)
	return change{key: key, value: fmt.Sprintf(`{"id":%d,"team":%d,"n":%s}`, id, it.team, n), effect: func(t *tables) { t.items[id] = it }}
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

func (h *history) inventLevel(level [2]int) change {
	key, qty := fmt.Sprintf(`{"side":%d,"level":%d}`, level[0], level[1]), h.rng.IntN(30)
	switch h.rng.IntN(8) {
	case 0:
		return change{key: key, effect: func(t *tables) { delete(t.book, level) }}
	case 1:
		return change{key: fmt.Sprintf(`{"side":%d}`, level[0]), effect: func(t *tables) {
			maps.DeleteFunc(t.book, func(other [2]int, _ int) bool { return other[0] == level[0] })
		}}
	}
	return change{key: key, value: fmt.Sprintf(`{"qty":%d}`, qty), effect: func(t *tables) { t.book[level] = qty }}
}
