package transcode

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"viewd/internal/row"
)

var (
	errIndexes     = errors.New("its message indexes name no message of the schema")
	errPartialDate = errors.New("a google.type.Date is not a whole, valid date")

	everything = &pick{need: Everything}
)

// messageAt follows the message indexes at the start of data through a file.
func messageAt(file *Type, data []byte) (t *Type, rest []byte, err error) {
	count, size := binary.Varint(data)
	if size <= 0 || count < 0 || len(file.proto.nested) == 0 {
		return nil, nil, errIndexes
	}
	if data = data[size:]; count == 0 {
		return file.proto.nested[0], data, nil
	}
	for t = file; count > 0; count-- {
		index, size := binary.Varint(data)
		if size <= 0 || index < 0 || index >= int64(len(t.proto.nested)) {
			return nil, nil, errIndexes
		}
		t, data = t.proto.nested[index], data[size:]
	}
	return t, data, nil
}

func (d *protoDecoder) fromProto(t *Type, p *pick, data []byte) {
	d.found, d.chains, d.entries = append(d.found[:0], found{}, found{data: data}), d.chains[:0], d.entries[:0]
	d.value(t, p, 1, false)
}

// field writes a field of a message, set or not.
func (d *protoDecoder) field(m scanned, i int, p *pick) {
	switch field, at := &m.Fields[i], d.first(m, i); {
	case at == 0 && field.proto.nullable:
		d.put("null")
	case p.need == Presence:
		d.put("true")
	case field.Type.Kind == Array:
		d.array(field.Type.Items, at)
	case field.Type.Kind == Map:
		d.object(field.Type.proto.entry, at)
	default:
		d.value(field.Type, p, at, true)
	}
	d.spend(0)
	d.failedIn(&m.Fields[i])
}

func (d *protoDecoder) value(t *Type, p *pick, at int32, merge bool) {
	if t.proto.kind != protoreflect.MessageKind {
		d.scalar(t, d.found[at])
		return
	}
	m := d.scan(t, p, at, merge)
	switch {
	case d.err != nil:
	case t.proto.known == plainMessage:
		d.record(m, p)
	default:
		d.known(m)
	}
	d.release(m)
}

func (d *protoDecoder) record(m scanned, p *pick) {
	d.put("{")
	for i := range m.Fields {
		if part := p.part(i); part != nil && d.err == nil {
			d.json = append(d.json, m.Fields[i].lead...)
			d.field(m, i, part)
			d.put(",")
		}
	}
	d.end('}')
}

// signed is the value of an integer of any kind, or the bits of an unsigned 64.
func signed(kind protoreflect.Kind, n uint64) int64 {
	switch kind {
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind, protoreflect.EnumKind:
		return int64(int32(n))
	case protoreflect.Uint32Kind:
		return int64(uint32(n))
	case protoreflect.Sint32Kind:
		return protowire.DecodeZigZag(n & math.MaxUint32)
	case protoreflect.Sint64Kind:
		return protowire.DecodeZigZag(n)
	case protoreflect.BoolKind:
		return int64(min(n, 1))
	default:
		return int64(n)
	}
}

func (d *protoDecoder) scalar(t *Type, f found) {
	switch n := signed(t.proto.kind, f.number); t.proto.kind {
	case protoreflect.StringKind:
		d.text(f.data)
	case protoreflect.BytesKind:
		d.bytes(f.data)
	case protoreflect.BoolKind:
		d.boolean(n != 0)
	case protoreflect.FloatKind:
		d.float(float64(math.Float32frombits(uint32(f.number))), 32)
	case protoreflect.DoubleKind:
		d.float(math.Float64frombits(f.number), 64)
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		d.json = strconv.AppendUint(d.json, f.number, 10)
	default:
		if symbol := t.symbols[n]; symbol != nil {
			d.json = append(d.json, symbol...)
		} else {
			d.integer(n)
		}
	}
}

func (d *protoDecoder) array(items *Type, at int32) {
	start := len(d.json)
	for d.put("["); at != 0 && d.spend(1); at = d.found[at].next {
		if !d.found[at].packed {
			d.value(items, everything, at, false)
			d.put(",")
			continue
		}
		for data := d.found[at].data; len(data) > 0 && d.spend(1); d.put(",") {
			var f found
			f, data = d.consume(0, items.proto.wire, data)
			d.scalar(items, f)
		}
	}
	d.end(']')
	d.keepPlaceholder(start)
}

// mapEntry is the key of one of a map's entries, and where that is in found.
type mapEntry struct {
	text   []byte
	number int64
	at     int32
}

func compareKeys(a, b mapEntry) int {
	return cmp.Or(cmp.Compare(a.number, b.number), bytes.Compare(a.text, b.text))
}

// object writes a map. Of entries with one key, the last counts.
func (d *protoDecoder) object(entry *Type, at int32) {
	start, keys := len(d.entries), entry.Fields[0].Type
	for ; at != 0 && d.err == nil; at = d.found[at].next {
		m := d.scan(entry, everything, at, false)
		key := d.found[d.first(m, 0)]
		d.entries = append(d.entries, mapEntry{key.data, signed(keys.proto.kind, key.number), at})
		d.release(m)
	}
	end := len(d.entries)
	slices.SortFunc(d.entries[start:], func(a, b mapEntry) int { return cmp.Or(compareKeys(a, b), cmp.Compare(a.at, b.at)) })
	d.put("{")
	for i := start; i < end && d.err == nil; i++ {
		if i+1 < end && compareKeys(d.entries[i], d.entries[i+1]) == 0 {
			continue
		}
		m, mark := d.scan(entry, everything, d.entries[i].at, false), `"`
		if keys.Kind == String {
			mark = ""
		}
		d.put(mark)
		d.field(m, 0, everything)
		d.put(mark)
		d.put(":")
		d.field(m, 1, everything)
		d.put(",")
		d.release(m)
	}
	d.end('}')
	d.entries = d.entries[:start]
}

// part is the scalar field at a position in a known message.
func (d *protoDecoder) part(m scanned, i int) (number int64, data []byte) {
	if i >= len(m.Fields) {
		return 0, nil
	}
	f := d.found[d.first(m, i)]
	return signed(m.Fields[i].Type.proto.kind, f.number), f.data
}

func (d *protoDecoder) known(m scanned) {
	var n [4]int64
	var data [4][]byte
	for i := range n {
		n[i], data[i] = d.part(m, i)
	}
	switch m.proto.known {
	case wrapper:
		d.field(m, 0, everything)
	case jsonValue:
		if set := slices.IndexFunc(d.chains[m.chains:], func(c chain) bool { return c.first != 0 }); set >= 0 {
			d.field(m, set, everything)
		} else {
			d.put("null")
		}
	case timestamp:
		microseconds, err := row.TimestampFromUnix(d.microseconds(n[0], n[1]), 1e6, m.SQL)
		d.moment(row.Timestamptz, microseconds, err)
	case duration:
		d.span(row.Span{Microseconds: d.microseconds(n[0], n[1])})
	case timeOfDay:
		d.span(row.Span{Microseconds: d.microseconds(n[0]*3600+n[1]*60+n[2], n[3])})
	case date:
		d.date(int(n[0]), time.Month(n[1]), int(n[2]))
	case confluentDecimal:
		d.decimal(data[0], n[2])
	case variableScale:
		d.decimal(data[1], n[0])
	}
}

func (d *protoDecoder) date(year int, month time.Month, day int) {
	midnight := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	if y, m, dayOfMonth := midnight.Date(); year < 1 || y != year || m != month || dayOfMonth != day {
		d.fail(errPartialDate)
		return
	}
	days, err := row.DateFromDays(midnight.Unix() / (24 * 60 * 60))
	d.moment(row.Date, days, err)
}
