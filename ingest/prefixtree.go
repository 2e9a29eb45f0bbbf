package ingest

import (
	"bytes"
	"unsafe"

	"github.com/zeebo/xxh3"

	"viewd/internal/row"
)

// prefixTree lists a table's live keys by their leading columns, which hash order
// cannot do. It has a level for each key column. Like the key map it is derived from
// the batches, is never stored, and has no pointer for each key.
type prefixTree struct {
	// Nodes are in pages, so that growing copies none. 0 is the root, and so can also mean none.
	pages   []*[pageNodes]prefixNode
	nodes   uint32
	buckets []uint32 // the first node of each chain of edge hashes
	free    uint32   // a list of unused nodes, through chain
	live    int
	columns int
	fields  []byte
	garbage int // bytes of fields that belong to no node
}

const pageNodes = 1 << 10

type prefixNode struct {
	start          int // of its field, with the field's header
	size, hash     uint32
	chain          uint32
	parent, child  uint32
	previous, next uint32 // siblings
}

func newPrefixTree(columns int) *prefixTree {
	return &prefixTree{columns: columns, pages: []*[pageNodes]prefixNode{{}}, nodes: 1, buckets: make([]uint32, 16)}
}

func (t *prefixTree) size() int {
	return int(t.nodes)*int(unsafe.Sizeof(prefixNode{})) + 4*len(t.buckets) + len(t.fields)
}

func (t *prefixTree) node(i uint32) *prefixNode { return &t.pages[i/pageNodes][i%pageNodes] }

func (t *prefixTree) field(n *prefixNode) []byte { return t.fields[n.start : n.start+int(n.size)] }

func (t *prefixTree) bucket(hash uint32) *uint32 { return &t.buckets[hash&uint32(len(t.buckets)-1)] }

// find returns the child of a node by its field and hash, or 0.
func (t *prefixTree) find(parent uint32, field []byte, hash uint32) uint32 {
	node := *t.bucket(hash)
	for ; node != 0; node = t.node(node).chain {
		if n := t.node(node); n.hash == hash && n.parent == parent && bytes.Equal(t.field(n), field) {
			break
		}
	}
	return node
}

// descend follows a proper prefix from the root. It adds what is missing if told to, and
// otherwise reports whether the whole prefix is there.
func (t *prefixTree) descend(prefix []byte, add bool) (node uint32, found bool) {
	for len(prefix) > 0 {
		var field []byte
		field, prefix = row.Cut(prefix, 1)
		parent, hash := node, uint32(xxh3.HashSeed(field, uint64(node)))
		if node = t.find(parent, field, hash); node == 0 && !add {
			return 0, false
		} else if node == 0 {
			node = t.attach(parent, field, hash)
		}
	}
	return node, true
}

// insert adds a key that is not there. A leaf is filed under its key's tag, which the
// caller has already, and can touch ahead.
func (t *prefixTree) insert(key []byte, tag uint32) {
	prefix, last := row.Cut(key, t.columns-1)
	parent, _ := t.descend(prefix, true)
	t.attach(parent, last, tag)
}

func (t *prefixTree) attach(parent uint32, field []byte, hash uint32) uint32 {
	if t.live++; t.live > len(t.buckets) {
		t.rechain(2 * len(t.buckets))
	}
	node := t.free
	if node == 0 {
		if node, t.nodes = t.nodes, t.nodes+1; node%pageNodes == 0 {
			t.pages = append(t.pages, new([pageNodes]prefixNode))
		}
	}
	t.free = t.node(node).chain
	sibling := t.node(parent).child
	*t.node(node) = prefixNode{start: len(t.fields), size: uint32(len(field)), hash: hash, chain: *t.bucket(hash), parent: parent, next: sibling}
	t.fields = append(t.fields, field...)
	*t.bucket(hash), t.node(parent).child = node, node
	if sibling != 0 {
		t.node(sibling).previous = node
	}
	return node
}

func (t *prefixTree) rechain(buckets int) {
	t.buckets = make([]uint32, buckets)
	for i := range t.nodes {
		if n := t.node(i); n.size != 0 {
			n.chain, *t.bucket(n.hash) = *t.bucket(n.hash), i
		}
	}
}

// remove takes out a key, and the prefixes that it was the last under.
func (t *prefixTree) remove(key []byte, tag uint32) {
	prefix, last := row.Cut(key, t.columns-1)
	parent, _ := t.descend(prefix, false)
	for node := t.find(parent, last, tag); node != 0 && t.node(node).child == 0; {
		n := *t.node(node)
		link := t.bucket(n.hash)
		for *link != node {
			link = &t.node(*link).chain
		}
		*link = n.chain
		if n.previous == 0 {
			t.node(n.parent).child = n.next
		} else {
			t.node(n.previous).next = n.next
		}
		if n.next != 0 {
			t.node(n.next).previous = n.previous
		}
		*t.node(node), t.free = prefixNode{chain: t.free}, node
		t.live, t.garbage, node = t.live-1, t.garbage+int(n.size), n.parent
	}
	// Compacting visits every node, so wait until the garbage has paid for that too.
	if t.garbage > len(t.fields)/2+int(t.nodes) {
		t.compact()
	}
}

func (t *prefixTree) compact() {
	fields := make([]byte, 0, len(t.fields)-t.garbage)
	for i := range t.nodes {
		n := t.node(i)
		fields = append(fields, t.field(n)...)
		n.start = len(fields) - int(n.size)
	}
	t.fields, t.garbage = fields, 0
}

// each visits the keys under a proper prefix of one or more columns. A key is valid only
// during its visit.
func (t *prefixTree) each(prefix []byte, visit func(key []byte)) {
	if node, found := t.descend(prefix, false); found {
		t.visit(node, append(make([]byte, 0, len(prefix)+64), prefix...), visit)
	}
}

func (t *prefixTree) visit(node uint32, path []byte, visit func(key []byte)) {
	if t.node(node).child == 0 {
		visit(path)
	}
	for child := t.node(node).child; child != 0; child = t.node(child).next {
		t.visit(child, append(path, t.field(t.node(child))...), visit)
	}
}
