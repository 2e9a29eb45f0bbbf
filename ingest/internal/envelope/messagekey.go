package envelope

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"viewd/internal/format"
	"viewd/internal/format/transcode"
	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/internal/topic"
)

const ignoreKeysHint = "; key_format = 'ignore' lets the value name the row"

// messageKey reads message keys. Its records have the key columns, in key order.
type messageKey struct {
	reader       *format.JSONReader // nil where keys are ignored
	size         int
	object, bare *format.Record
	record       *format.Record // whichever the last key was; nil if it named nothing

	pathed []int          // the key columns that have a path
	named  *format.Record // the same as object, for keys that do not follow those paths
	origin format.Field   // where Debezium's topic router names the row's table

	scalar      plan.Format // Text or Int, for keys that are not JSON
	emptyIsText bool
	json        []byte
	transcoder  *transcode.Reader // for Avro and Protobuf
}

func newMessageKey(table *plan.Table, columns []format.Column) messageKey {
	inMessage := func(column int) bool { return columns[column].Supplied == nil }
	if table.KeyFormat == plan.Ignore || !table.Envelope.ReadsKeys() || !slices.ContainsFunc(table.Key, inMessage) {
		return messageKey{}
	}
	var keyColumns []format.Column
	for _, i := range table.Key {
		keyColumns = append(keyColumns, columns[i])
		keyColumns[len(keyColumns)-1].Decimals = decimalStrings(table, table.KeyFormat)
	}
	k := messageKey{reader: format.NewJSONReader(), size: len(keyColumns)}
	if first := &keyColumns[0]; table.KeyFormat == plan.Text || table.KeyFormat == plan.Int {
		k.scalar, first.Decimals = table.KeyFormat, format.DecimalsAsText
		k.emptyIsText = k.scalar == plan.Text && (first.Type.Kind == row.Text || first.Type.Kind == row.Varchar)
	}
	k.object, k.bare = k.reader.Record(keyColumns), k.reader.Bare(keyColumns[0])
	for i := range keyColumns {
		if len(keyColumns[i].Path) > 0 {
			k.pathed, keyColumns[i].Path = append(k.pathed, i), nil
		}
	}
	if len(k.pathed) > 0 {
		k.named = k.reader.Record(keyColumns)
	}
	if table.SourceTable != "" {
		k.origin = k.reader.Field("__dbz__physicalTableIdentifier")
	}
	return k
}

func (k *messageKey) read(m *topic.Message) error {
	if k.record = nil; k.reader == nil {
		return nil
	}
	key, err := k.asJSON(m)
	if err != nil {
		return err
	}
	if err := k.reader.Read(key); err != nil {
		return bad("", key, "in the message key: "+err.Error()+framingHint(key, "key_format")+ignoreKeysHint)
	}
	switch kind := k.reader.Kind(); {
	case kind == format.Null:
	case kind == format.Object:
		if k.record = k.object; k.named != nil && !slices.ContainsFunc(k.pathed, k.object.Reaches) {
			k.record = k.named
		}
	case kind != format.Array && k.size == 1:
		k.record = k.bare
	default:
		return bad("", key, fmt.Sprintf("the message key is %s, not an object of the key columns%s", kind, ignoreKeysHint))
	}
	return nil
}

func (k *messageKey) asJSON(m *topic.Message) ([]byte, error) {
	switch {
	case k.scalar != "":
		err := k.spellAsJSON(m.Key)
		return k.json, err
	case k.transcoder == nil:
		return m.Key, nil
	}
	document, err := k.transcoder.Read(m)
	switch {
	case err != nil:
		return nil, bad("", m.Key, "in the message key: "+err.Error()+"; key_format may also be 'text', 'int', 'json' or 'ignore'")
	case len(document) == 0:
		return nil, nil
	}
	return document, misfit(k.transcoder, "in the message key: ")
}

// spellAsJSON writes a text or int key as the JSON scalar that means the same.
func (k *messageKey) spellAsJSON(key []byte) (err error) {
	switch k.json = k.json[:0]; {
	case key == nil || len(key) == 0 && !k.emptyIsText:
	case k.scalar == plan.Text && !utf8.Valid(key):
		return bad("", key, "the message key is not UTF-8, as key_format 'text' needs"+ignoreKeysHint)
	case k.scalar == plan.Text:
		k.json, err = jsontext.AppendQuote(k.json, key)
	case len(key) == 2:
		k.json = strconv.AppendInt(k.json, int64(int16(binary.BigEndian.Uint16(key))), 10)
	case len(key) == 4:
		k.json = strconv.AppendInt(k.json, int64(int32(binary.BigEndian.Uint32(key))), 10)
	case len(key) == 8:
		k.json = strconv.AppendInt(k.json, int64(binary.BigEndian.Uint64(key)), 10)
	default:
		return bad("", key, fmt.Sprintf("key_format 'int' needs a message key of 2, 4 or 8 bytes, not %d%s", len(key), ignoreKeysHint))
	}
	return err
}

// isOf reports whether the last key says that it is from this source table.
func (k *messageKey) isOf(sourceTable string) bool {
	if k.record == nil || k.origin.Kind() != format.String {
		return false
	}
	server, found := bytes.CutSuffix(k.origin.Text(), []byte(sourceTable))
	return found && (len(server) == 0 || server[len(server)-1] == '.')
}

// prefixSize is n where the key holds the first n key columns, not all, and nothing
// else; otherwise 0. Any other field may be a misspelt column, and must not widen a delete.
func (k *messageKey) prefixSize() int {
	if k.record == nil || k.record == k.bare {
		return 0
	}
	size := 0
	for size < k.size && k.record.Presence(size) != format.Absent {
		size++
	}
	if size == k.size || size != k.reader.Len() {
		return 0
	}
	return size
}
