package ingest

import (
	"bytes"
	"unsafe"

	"github.com/zeebo/xxh3"

	"viewd/internal/row"
)

// prefixTree lists a table's live keys by their leading columns, which hash order
// cannot do. It has a level for each key column. Like the key map it is derived from
// the batches, is never stored, and holds no pointers.
type prefixTree struct {
	nodes   []prefixNode // 0 is the root, and so can also mean none
	buckets []uint32     // the first node of each chain of edge hashes
	free    uint32       // a list of unused nodes, through chain
	live    int
	fields  []byte
	garbage int // bytes of fields that belong to no node
}

type prefixNode struct {
	start          int // of its field, with the field's header
	size, hash     uint32
	chain          uint32
	parent, child  uint32
	previous, next uint32 // siblings
}

func newPrefixTree() *prefixTree {
	return &prefixTree{nodes: make([]prefixNode, 1), buckets: make([]uint32, 16)}
}

func (t *prefixTree) size() int {
	return len(t.nodes)*int(unsafe.Sizeof(prefixNode{})) + 4*len(t.buckets) + len(t.fields)
}

func (t *prefixTree) field(n *prefixNode) []byte { return t.fields[n.start : n.start+int(n.size)] }

func (t *prefixTree) bucket(hash uint32) *uint32 { return &t.buckets[hash&uint32(len(t.buckets)-1)] }

// descend follows a key or prefix from the root. It adds what is missing if told to,
// and otherwise returns 0 where the path ends early.
func (t *prefixTree) descend(key []byte, add bool) (node uint32) {
	for len(key) > 0 {
		var field []byte
		field, key = row.Cut(key, 1)
		parent, hash := node, uint32(xxh3.HashSeed(field, uint64(node)))
		for node = *t.bucket(hash); node != 0; node = t.nodes[node].chain {
			if n := &t.nodes[node]; n.hash == hash && n.parent == parent && bytes.Equal(t.field(n), field) {
				break
			}
		}
		switch {
		case node == 0 && add:
			node = t.attach(parent, field, hash)
		case node == 0:
			return 0
		}
	}
	return node
}

func (t *prefixTree) insert(key []byte) { t.descend(key, true) }

func (t *prefixTree) attach(parent uint32, field []byte, hash uint32) uint32 {
	if t.live++; t.live > len(t.buckets) {
		t.rechain(2 * len(t.buckets))
	}
	node := t.free
	if node == 0 {
		node, t.nodes = uint32(len(t.nodes)), append(t.nodes, prefixNode{})
	}
	t.free = t.nodes[node].chain
	sibling := t.nodes[parent].child
	t.nodes[node] = prefixNode{start: len(t.fields), size: uint32(len(field)), hash: hash, chain: *t.bucket(hash), parent: parent, next: sibling}
	t.fields = append(t.fields, field...)
	*t.bucket(hash), t.nodes[parent].child = node, node
	if sibling != 0 {
		t.nodes[sibling].previous = node
	}
	return node
}

func (t *prefixTree) rechain(buckets int) {
	t.buckets = make([]uint32, buckets)
	for i := range t.nodes {
		if n := &t.nodes[i]; n.size != 0 {
			n.chain, *t.bucket(n.hash) = *t.bucket(n.hash), uint32(i)
		}
	}
}

// remove takes out a key, and the prefixes that it was the last under.
func (t *prefixTree) remove(key []byte) {
	for node := t.descend(key, false); node != 0 && t.nodes[node].child == 0; {
		n := t.nodes[node]
		link := t.bucket(n.hash)
		for *link != node {
			link = &t.nodes[*link].chain
		}
		*link = n.chain
		if n.previous == 0 {
			t.nodes[n.parent].child = n.next
		} else {
			t.nodes[n.previous].next = n.next
		}
		if n.next != 0 {
			t.nodes[n.next].previous = n.previous
		}
		t.nodes[node], t.free = prefixNode{chain: t.free}, node
		t.live, t.garbage, node = t.live-1, t.garbage+int(n.size), n.parent
	}
	// Compacting visits every node, so wait until the garbage has paid for that too.
	if t.garbage > len(t.fields)/2+len(t.nodes) {
		t.compact()
	}
}

func (t *prefixTree) compact() {
	fields := make([]byte, 0, len(t.fields)-t.garbage)
	for i := range t.nodes {
		n := &t.nodes[i]
		fields = append(fields, t.field(n)...)
		n.start = len(fields) - int(n.size)
	}
	t.fields, t.garbage = fields, 0
}

// each visits the keys under a prefix of one or more columns. A key is valid only
// during its visit.
func (t *prefixTree) each(prefix []byte, visit func(key []byte)) {
	if node := t.descend(prefix, false); node != 0 {
		t.visit(node, append(make([]byte, 0, len(prefix)+64), prefix...), visit)
	}
}

func (t *prefixTree) visit(node uint32, path []byte, visit func(key []byte)) {
	if t.nodes[node].child == 0 {
		visit(path)
	}
	for child := t.nodes[node].child; child != 0; child = t.nodes[child].next {
		t.visit(child, append(path, t.field(&t.nodes[child])...), visit)
	}
}
