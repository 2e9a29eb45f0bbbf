package transcode

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"viewd/internal/row"
)

var (
	errVarint       = errors.New("a number has too many bytes for its type")
	errBoolean      = errors.New("a boolean is neither 0 nor 1")
	errChoice       = errors.New("a union's branch or an enum's symbol is not in the schema")
	errEmptyDecimal = errors.New("a decimal has no bytes")
)

// avroDecoder reads Avro's binary encoding. After a failure every read gives zero.
type avroDecoder struct {
	*output
	rest []byte
}

func (o *output) fromAvro(t *Type, p *pick, data []byte) {
	if t.Kind == Bytes && t.avro.wire == avroBytes { // Confluent's serializers write these without a length
		o.bytes(data)
		return
	}
	d := avroDecoder{o, data}
	if d.value(t, p); len(d.rest) > 0 {
		o.fail(fmt.Errorf("%d bytes are left after its last field", len(d.rest)))
	}
}

func (d *avroDecoder) long() int64 {
	if len(d.rest) > 0 && d.rest[0] < 0x80 {
		b := int64(d.rest[0])
		d.rest = d.rest[1:]
		return b>>1 ^ -(b & 1)
	}
	n, size := binary.Varint(d.rest)
	switch {
	case size == 0:
		d.fail(errShort)
	case size < 0:
		d.fail(errVarint)
	default:
		d.rest = d.rest[size:]
	}
	return n
}

func (d *avroDecoder) number(t *Type) int64 {
	n := d.long()
	if t.avro.wire == avroInt && n != int64(int32(n)) {
		d.fail(errVarint)
	}
	return n
}

func (d *avroDecoder) take(size int64) (data []byte) {
	if size < 0 || size > int64(len(d.rest)) {
		d.fail(errShort)
		return nil
	}
	data, d.rest = d.rest[:size], d.rest[size:]
	return data
}

// raw takes the bytes of a value that is not a number or a container.
func (d *avroDecoder) raw(t *Type) []byte {
	switch t.avro.wire {
	case avroBoolean:
		return d.take(1)
	case avroFloat:
		return d.take(4)
	case avroDouble:
		return d.take(8)
	case avroFixed:
		return d.take(int64(t.avro.size))
	default:
		return d.take(d.long())
	}
}

// value reads one value, and writes what p picks of it. Under nil that is nothing.
func (d *avroDecoder) value(t *Type, p *pick) {
	if t.avro.wire == avroUnion {
		branch := d.long()
		if branch < 0 || branch >= int64(len(t.Branches)) {
			d.fail(errChoice)
			return
		}
		t, p = t.Branches[branch], p.part(int(branch))
	}
	if p != nil && p.need == Presence && t.Kind != Null {
		d.put("true")
		p = nil
	}
	switch t.avro.wire {
	case avroNull:
		if p != nil {
			d.put("null")
		}
	case avroInt, avroLong:
		if n := d.number(t); p != nil {
			d.count(t, n)
		}
	case avroEnum:
		if n := d.long(); n < 0 || n >= int64(len(t.symbols)) {
			d.fail(errChoice)
		} else if p != nil {
			d.json = append(d.json, t.symbols[n]...)
		}
	case avroRecord:
		d.record(t, p)
	case avroArray, avroMap:
		d.blocks(t, p)
	default:
		if data := d.raw(t); p != nil && d.err == nil {
			d.write(t, data)
		}
	}
}

func (d *avroDecoder) write(t *Type, data []byte) {
	switch little := binary.LittleEndian; {
	case t.Kind == String:
		d.text(data)
	case t.Kind == Bytes:
		d.bytes(data)
	case t.Kind == Boolean && data[0] > 1:
		d.fail(errBoolean)
	case t.Kind == Boolean:
		d.boolean(data[0] == 1)
	case t.Kind == Decimal:
		d.nonEmptyDecimal(data, t.scale)
	case t.Kind == UUID:
		d.json = row.AppendJSON(d.json, row.UUID, data)
	case t.avro.wire == avroFloat:
		d.real(t, float64(math.Float32frombits(little.Uint32(data))), 32)
	case t.avro.wire == avroDouble:
		d.real(t, math.Float64frombits(little.Uint64(data)), 64)
	case data[3]|data[7] >= 0x80:
		d.fail(errRange)
	default:
		d.span(row.Span{Months: int32(little.Uint32(data)), Days: int32(little.Uint32(data[4:])), Microseconds: 1000 * int64(little.Uint32(data[8:]))})
	}
}

// real also takes a duration, which old versions of Debezium count in a double.
func (d *avroDecoder) real(t *Type, f float64, bits int) {
	switch {
	case t.Kind == Float:
		d.float(f, bits)
	case f == math.Trunc(f) && math.Abs(f) < math.MaxInt64:
		d.count(t, int64(f))
	default:
		d.fail(errRange)
	}
}

func (d *avroDecoder) nonEmptyDecimal(unscaled []byte, scale int64) {
	if len(unscaled) == 0 {
		d.fail(errEmptyDecimal)
	}
	d.decimal(unscaled, scale)
}

func (d *avroDecoder) record(t *Type, p *pick) {
	if t.Kind == Decimal && p != nil {
		scale := d.long()
		d.nonEmptyDecimal(d.raw(t.Fields[1].Type), scale)
		return
	}
	if d.depth++; !d.spend(len(t.Fields)) {
		return
	}
	if p != nil {
		d.put("{")
	}
	for i := range t.Fields {
		field, part := &t.Fields[i], p.part(i)
		if part != nil {
			d.json = append(d.json, field.lead...)
		}
		if d.value(field.Type, part); d.failedIn(field) {
			return
		}
		if part != nil {
			d.put(",")
			d.spend(0)
		}
	}
	if d.depth--; p != nil {
		d.end('}')
	}
}

// blocks reads an array or a map, which is picked whole or not at all.
func (d *avroDecoder) blocks(t *Type, p *pick) {
	brackets, start := "[]", len(d.json)
	if t.Kind == Map {
		brackets = "{}"
	}
	if d.depth++; p != nil {
		d.put(brackets[:1])
	}
	for count := d.blockCount(); count > 0; count = d.blockCount() {
		for ; count > 0 && d.spend(0); count-- {
			d.item(t, p)
		}
	}
	if d.depth--; p != nil {
		d.end(brackets[1])
		d.keepPlaceholder(start)
	}
}

// blockCount pays for a block's items before any is read.
func (d *avroDecoder) blockCount() int {
	count := d.long()
	if count < 0 {
		count = -count
		d.long() // the block's size
	}
	if count < 0 || count > int64(d.values) {
		d.fail(errMany)
	}
	if d.err != nil || !d.spend(int(count)) {
		return 0
	}
	return int(count)
}

func (d *avroDecoder) item(t *Type, p *pick) {
	if t.Kind == Map {
		if key := d.take(d.long()); p != nil {
			d.text(key)
			d.put(":")
		}
	}
	if d.value(t.Items, p); p != nil {
		d.put(",")
	}
}
