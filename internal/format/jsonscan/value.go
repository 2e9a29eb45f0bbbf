package jsonscan

import "github.com/go-json-experiment/json/jsontext"

// Kind is the kind of a JSON value.
type Kind uint8

// The kinds.
const (
	Missing   Kind = iota
	Null           // the JSON null
	Ambiguous      // several members could stand in for a LooseMember
	False
	True
	Number
	String
	Object
	Array
	Unreachable // the way to it leads through a value that is not an object
)

var kindNames = [...]string{
	Missing: "nothing", Null: "null", Ambiguous: "several fields", False: "a boolean", True: "a boolean",
	Number: "a number", String: "a string", Object: "an object", Array: "an array", Unreachable: "nothing",
}

// String names the kind as a sentence would.
func (k Kind) String() string { return kindNames[k] }

// Value is a valid JSON value in a document, or the lack of one. It is valid until
// the next Scan, and must not be changed.
type Value struct {
	Raw     []byte // its text, which aliases the document
	Kind    Kind
	escaped bool
}

// Verbatim reports whether a String has no escapes, and so no control characters.
func (v *Value) Verbatim() bool { return !v.escaped }

// Text returns the characters of a String, and the JSON text of anything else. The
// result aliases the document or *scratch.
func (v *Value) Text(scratch *[]byte) []byte {
	switch {
	case v.Kind != String:
		return v.Raw
	case !v.escaped:
		return v.Raw[1 : len(v.Raw)-1]
	}
	*scratch, _ = jsontext.AppendUnquote((*scratch)[:0], v.Raw) // the scan has validated it
	return *scratch
}
