package transcode

import (
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// maxFound bounds the memory that a message's repeated fields take while it is read.
const maxFound = 1 << 20

var (
	errMalformed = errors.New("it is not valid Protobuf, or is cut short")
	errWireType  = errors.New("it was not written with the type that the schema gives it")
	errRepeats   = fmt.Errorf("its fields repeat more than %d times", maxFound)
)

// protoDecoder reads Protobuf's binary encoding. A field may come anywhere and more than
// once, so a message is first scanned for its fields, and then written.
type protoDecoder struct {
	*output
	// Stacks, on which each message being read has a stretch.
	found   []found // the first stands for none, and is a zero value of any type
	chains  []chain
	entries []mapEntry
}

// found is one occurrence of a field.
type found struct {
	data   []byte
	number uint64
	next   int32
	packed bool
}

// chain is the occurrences of one field, as positions in found.
type chain struct{ first, last int32 }

// scanned is a message whose fields have been found.
type scanned struct {
	*Type
	chains, found int // where its stretches start
}

// scan finds the picked fields of the message at a position, merged with the later ones in
// its chain if it is not an element. release must follow.
func (d *protoDecoder) scan(t *Type, p *pick, at int32, merge bool) scanned {
	m := scanned{t, len(d.chains), len(d.found)}
	d.chains = slices.Grow(d.chains, len(t.Fields))[:m.chains+len(t.Fields)]
	clear(d.chains[m.chains:])
	for d.depth++; d.spend(1+len(t.Fields)) && at != 0; at = d.found[at].next {
		if d.scanFields(m, p, d.found[at].data); !merge {
			break
		}
	}
	return m
}

func (d *protoDecoder) release(m scanned) {
	d.chains, d.found = d.chains[:m.chains], d.found[:m.found]
	d.depth--
}

func (d *protoDecoder) first(m scanned, field int) int32 { return d.chains[m.chains+field].first }

func (d *protoDecoder) scanFields(m scanned, p *pick, data []byte) {
	for len(data) > 0 && d.err == nil {
		number, wire, size := protowire.ConsumeTag(data)
		if size < 0 || number > protowire.MaxValidNumber {
			d.fail(errMalformed)
			return
		}
		var f found
		f, data = d.consume(number, wire, data[size:])
		i := int(number) - 1
		if i >= len(m.Fields) || m.Fields[i].proto.number != number {
			var declared bool
			if i, declared = m.proto.byNumber[number]; !declared {
				continue
			}
		}
		for _, rival := range m.Fields[i].proto.rivals {
			d.chains[m.chains+rival] = chain{}
		}
		if p.part(i) != nil {
			d.note(&m.Fields[i], &d.chains[m.chains+i], wire, f)
			d.failedIn(&m.Fields[i])
		}
	}
}

// consume reads what follows a tag.
func (d *protoDecoder) consume(number protowire.Number, wire protowire.Type, data []byte) (f found, rest []byte) {
	size := -1
	switch wire {
	case protowire.VarintType:
		f.number, size = protowire.ConsumeVarint(data)
	case protowire.Fixed64Type:
		f.number, size = protowire.ConsumeFixed64(data)
	case protowire.Fixed32Type:
		var n uint32
		n, size = protowire.ConsumeFixed32(data)
		f.number = uint64(n)
	case protowire.BytesType:
		f.data, size = protowire.ConsumeBytes(data)
	case protowire.StartGroupType:
		f.data, size = protowire.ConsumeGroup(number, data)
	}
	if size < 0 {
		d.fail(errMalformed)
		return found{}, nil
	}
	return f, data[size:]
}

// note refuses a field of the wrong wire type. Protobuf's libraries pass over it, which
// would leave a zero in the column.
func (d *protoDecoder) note(field *Field, c *chain, wire protowire.Type, f found) {
	t := field.Type
	one := t
	if t.Kind == Array {
		one = t.Items
	}
	isGroup := wire == protowire.StartGroupType && one.proto.byNumber != nil
	f.packed = t.Kind == Array && wire == protowire.BytesType && t.proto.wire != wire
	switch {
	case wire != t.proto.wire && !f.packed && !isGroup:
		d.fail(errWireType)
	case c.first != 0 && t.Items == nil && t.proto.byNumber == nil:
		d.found[c.first] = f // of a scalar, the last counts
	case len(d.found) > maxFound:
		d.fail(errRepeats)
	default:
		at := int32(len(d.found))
		if d.found = append(d.found, f); c.first == 0 {
			c.first = at
		} else {
			d.found[c.last].next = at
		}
		c.last = at
	}
}
