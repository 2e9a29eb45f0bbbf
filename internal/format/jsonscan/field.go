package jsonscan

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Field is one place in a Scanner's documents: the root, or a member of an object.
// It holds what the last document had there.
type Field struct {
	// What the last document had here, if seen is later than the document's start.
	seen       uint64 // the stamp of the object that last had this member
	start, end int
	value      Value // its Raw is filled in when asked for
	selected   bool  // some members are declared
	repeats    bool
	count      int // the members of an object

	// The expected text: the name in quotes and a colon, and its first bytes as words.
	lead        string
	words, mask [2]uint64
	next        *Field // the member that followed this one last time
	first       *Field // the member that came first in this object last time

	scanner  *Scanner
	variants []*Field // the siblings whose names differ from this one's only in case

	name         string
	declared     bool
	loose        bool // variants stand in for it
	members      map[string]*Field
	looseMembers []*Field
	elements     *Field // stands for every element of an array
	previous     []byte // the last object here, if it repeats
	learned      int    // the cost of what was learned below here while passing over it
	irregular    bool   // there was too much to learn, so jsontext passes over it
}

// Member declares the member of this exact name, and returns its Field. Declare
// every Field before the first Scan.
func (f *Field) Member(name string) *Field {
	m := f.members[name]
	if m == nil {
		m = f.add(name)
	}
	f.selected, m.declared = true, true
	return m
}

// LooseMember is Member, but where the member is absent, one whose name differs
// only in case stands in for it, unless that name is a LooseMember too.
func (f *Field) LooseMember(name string) *Field {
	m := f.Member(name)
	if m.loose {
		return m
	}
	m.loose, f.looseMembers = true, append(f.looseMembers, m)
	for _, sibling := range f.members {
		switch {
		case !strings.EqualFold(sibling.name, name):
		case sibling.loose:
			sibling.variants = slices.DeleteFunc(sibling.variants, func(v *Field) bool { return v == m })
		default:
			m.variants = append(m.variants, sibling)
		}
	}
	return m
}

// ExpectRepeats says that an object here is usually the same as in the previous
// document, and so can be passed over by comparing bytes. Its members cannot be read.
func (f *Field) ExpectRepeats() { f.repeats = true }

// Present reports whether the last document had a member of exactly this name.
func (f *Field) Present() bool { return f.seen > f.scanner.began }

// Len is the number of members of an Object, where some of them are declared.
func (f *Field) Len() int { return f.count }

// Exact returns what the last document had under exactly this name.
func (f *Field) Exact() *Value {
	if !f.Present() {
		return &f.scanner.missing
	}
	f.value.Raw = f.scanner.data[f.start:f.end]
	return &f.value
}

// Variant returns what stands in for a LooseMember that is not Present.
func (f *Field) Variant() *Value {
	found := &f.scanner.missing
	for _, variant := range f.variants {
		switch {
		case !variant.Present():
		case found.Kind != Missing:
			return &Value{Kind: Ambiguous}
		default:
			found = variant.Exact()
		}
	}
	return found
}

// add makes the Field of a new member, whose name is UTF-8.
func (f *Field) add(name string) *Field {
	quoted, _ := jsontext.AppendQuote(nil, name)
	m := &Field{scanner: f.scanner, name: name, lead: string(quoted) + ":"}
	var words, mask [16]byte
	for i := range copy(words[:], m.lead) {
		mask[i] = 0xff
	}
	for i := range m.words {
		m.words[i], m.mask[i] = binary.LittleEndian.Uint64(words[8*i:]), binary.LittleEndian.Uint64(mask[8*i:])
	}
	if f.members == nil {
		f.members = map[string]*Field{}
	}
	f.members[name] = m
	for _, sibling := range f.looseMembers {
		if strings.EqualFold(sibling.name, name) {
			sibling.variants = append(sibling.variants, m)
		}
	}
	return m
}

// leads reports whether text starts with this member's name and colon.
func (f *Field) leads(text []byte) bool {
	if len(f.lead) > 16 || len(text) < 16 {
		return len(text) >= len(f.lead) && string(text[:len(f.lead)]) == f.lead
	}
	return binary.LittleEndian.Uint64(text)&f.mask[0] == f.words[0] &&
		binary.LittleEndian.Uint64(text[8:])&f.mask[1] == f.words[1]
}

// forget drops every Field below this one that is not declared.
func (f *Field) forget() {
	f.first, f.elements, f.learned = nil, nil, 0
	kept := map[string]*Field{}
	for name, m := range f.members {
		if m.declared {
			kept[name], m.next = m, nil
			m.variants = slices.DeleteFunc(m.variants, func(v *Field) bool { return !v.declared })
			m.forget()
		}
	}
	f.members = kept
}
