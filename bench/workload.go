package main

// A workload is a view, and a seeded history of its input.
type workload struct {
	name     string
	sql      func(input, output string) string
	generate func(sizes) history
}

type sizes struct {
	rows, changes, groups int
	seed                  uint64
}

// A history is a workload's input, in the order of its stages.
type history struct {
	backfill, leadIn, live stage
}

// A stage is some messages, and what the view holds once they and all before them are read.
type stage struct {
	messages messages
	answer   answer
}

// messages lie end to end in one buffer, so that millions of them give the collector no work while a system is measured.
type messages struct {
	bytes []byte
	spans []span
}

type span struct{ key, value, end int }

// add copies a message. An empty value makes a tombstone.
func (m *messages) add(key, value []byte) {
	start := len(m.bytes)
	m.bytes = append(append(m.bytes, key...), value...)
	m.spans = append(m.spans, span{key: start, value: start + len(key), end: len(m.bytes)})
}

func (m *messages) len() int { return len(m.spans) }

func (m *messages) at(i int) (key, value []byte) {
	s := m.spans[i]
	if s.value < s.end {
		value = m.bytes[s.value:s.end]
	}
	return m.bytes[s.key:s.value], value
}
