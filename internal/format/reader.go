package format

import (
	"bytes"
	"slices"

	"viewd/internal/format/jsonscan"
)

// Kind is the kind of value that a Field holds.
type Kind = jsonscan.Kind

// The kinds that envelopes tell apart.
const (
	Missing = jsonscan.Missing
	Null    = jsonscan.Null
	False   = jsonscan.False
	True    = jsonscan.True
	Number  = jsonscan.Number
	String  = jsonscan.String
	Object  = jsonscan.Object
	Array   = jsonscan.Array
)

const byteOrderMark = "\ufeff"

// The two places where a document's content can be.
const (
	plain   = 0 // at its root
	wrapped = 1 // in the payload of Kafka Connect's {"schema","payload"}
)

// place is one position in the content, wherever the content is.
type place [2]*jsonscan.Field

func (p place) member(name string) place {
	return place{p[plain].Member(name), p[wrapped].Member(name)}
}

func (p place) looseMember(name string) place {
	return place{p[plain].LooseMember(name), p[wrapped].LooseMember(name)}
}

// JSONReader reads message keys or values, one at a time. Declare the Fields and
// Records of interest first; after each Read they give what that document holds.
// It is not safe for concurrent use.
type JSONReader struct {
	scanner     *jsonscan.Scanner
	content     place
	schemaField *jsonscan.Field
	topLevel    []string // the names declared at the top of the content
	schemas     schemaCache
	text        []byte

	// The last document.
	side   int
	kind   Kind
	schema *schema // nil without one
}

// NewJSONReader returns a reader with nothing declared.
func NewJSONReader() *JSONReader {
	scanner := jsonscan.New()
	root := scanner.Root()
	r := &JSONReader{scanner: scanner, content: place{root, root.Member("payload")}, schemaField: root.Member("schema")}
	r.schemaField.ExpectRepeats()
	return r
}

// Read validates a whole document, and takes off Connect's wrapper if it has one.
// What is read from it aliases data.
func (r *JSONReader) Read(data []byte) error {
	r.side, r.kind, r.schema = plain, Null, nil
	if len(data) >= len(byteOrderMark) && string(data[:len(byteOrderMark)]) == byteOrderMark {
		data = data[len(byteOrderMark):]
	}
	if len(data) == 0 {
		return nil
	}
	if err := r.scanner.Scan(data); err != nil {
		return err
	}
	if r.schemaField.Present() && r.content[wrapped].Present() {
		if err := r.unwrap(); err != nil {
			return err
		}
	}
	r.kind = r.content[r.side].Exact().Kind
	return nil
}

// unwrap moves to the payload, unless "schema" and "payload" are a row's own fields.
func (r *JSONReader) unwrap() (err error) {
	given := r.schemaField.Exact()
	if given.Kind != Object && given.Kind != Null || r.content[plain].Len() > 2 && r.hasOtherContent() {
		return nil
	}
	var parsed *schema
	if given.Kind == Object {
		parsed, err = r.schemas.parse(given.Raw)
	}
	areColumns := slices.Contains(r.topLevel, "schema") && slices.Contains(r.topLevel, "payload")
	if areColumns && (parsed.member("schema") == nil || parsed.member("payload") == nil) {
		return nil
	}
	r.side, r.schema = wrapped, parsed
	return err
}

// hasOtherContent reports whether something declared stands beside "schema" and "payload".
func (r *JSONReader) hasOtherContent() bool {
	return slices.ContainsFunc(r.topLevel, func(name string) bool {
		f := r.content[plain].Member(name)
		return name != "schema" && name != "payload" && (f.Present() || f.Variant().Kind != Missing)
	})
}

// Kind is the kind of the content, which is Null for an empty document too.
func (r *JSONReader) Kind() Kind { return r.kind }

// Len is the number of fields in the content, if it is an Object.
func (r *JSONReader) Len() int { return r.content[r.side].Len() }

// Field is a field of an envelope, such as Debezium's "op".
type Field struct {
	reader *JSONReader
	place  place
}

// Field declares the top-level field of exactly this name.
func (r *JSONReader) Field(name string) Field {
	r.topLevel = append(r.topLevel, name)
	return Field{r, r.content.member(name)}
}

// Member declares the field of exactly this name inside f.
func (f *Field) Member(name string) Field { return Field{f.reader, f.place.member(name)} }

// Present reports whether the content has the field, even as null.
func (f *Field) Present() bool { return f.place[f.reader.side].Present() }

// Kind is the kind of the field's value.
func (f *Field) Kind() Kind { return f.place[f.reader.side].Exact().Kind }

// Text is the characters of a String, and the source text of anything else. It is
// valid until the next call on anything of the same reader.
func (f *Field) Text() []byte { return f.place[f.reader.side].Exact().Text(&f.reader.text) }

// Equals reports whether the field's Text is this, without regard to case.
func (f *Field) Equals(text string) bool { return bytes.EqualFold(f.Text(), []byte(text)) }

// AppendElements appends the source text of each element, if the field is an Array.
func (f *Field) AppendElements(dst [][]byte) [][]byte {
	if array := f.place[f.reader.side].Exact(); array.Kind == Array {
		for element := range array.Elements() {
			dst = append(dst, element.Raw)
		}
	}
	return dst
}

// Integer is the value of a whole Number. It reports false for anything else.
func (f *Field) Integer() (int64, bool) {
	if f.Kind() != Number {
		return 0, false
	}
	n, err := wholeNumber(f.Text())
	return n, err == nil
}
