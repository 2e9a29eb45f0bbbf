package expr

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"

	"viewd/internal/row"
)

func byteaSignatures() []signature {
	const sliceDoc = "The bytes from a position, counted from 1: all, or this many."
	one, two, from := kinds{row.Bytea}, kinds{row.Bytea, row.Bytea}, kinds{row.Bytea, row.Int4}
	list := []signature{
		{name: "||", params: two, result: row.Bytea, impl: strictBinary(joinBytes), doc: "Joins bytes."},
		{name: "length", params: one, result: row.Int4, impl: countBytes(1), doc: "The number of bytes."},
		{name: "octet_length", params: one, result: row.Int4, impl: countBytes(1), doc: "The number of bytes."},
		{name: "bit_length", params: one, result: row.Int4, impl: countBytes(8), doc: "The number of bits."},
		{name: "position", params: two, result: row.Int4, impl: strictBinary(findBytes),
			doc: "Where the second first stands in the first, counted from 1, or else 0."},
		{name: "get_byte", params: from, result: row.Int4, fails: always, impl: strictBinary(getByte), doc: "The byte at an index, counted from 0."},
		{name: "md5", params: one, result: row.Text, impl: strictUnary(md5OfBytes), doc: "The MD5 hash, in hexadecimal."},
	}
	for _, name := range []string{"substr", "substring"} {
		list = append(list,
			signature{name: name, params: from, result: row.Bytea, impl: strict(sliceBytes), doc: sliceDoc},
			signature{name: name, params: kinds{row.Bytea, row.Int4, row.Int4}, result: row.Bytea, fails: lengthMayBeNegative,
				impl: strict(sliceBytes), doc: sliceDoc})
	}
	for _, newHash := range []func() hash.Hash{sha256.New224, sha256.New, sha512.New384, sha512.New} {
		bits := 8 * newHash().Size()
		list = append(list, signature{name: fmt.Sprint("sha", bits), params: one, result: row.Bytea, impl: hashBytes(newHash),
			doc: fmt.Sprintf("The SHA-%d hash.", bits)})
	}
	return slices.Concat(list, encodingSignatures())
}

func joinBytes(s *scratch, a, b row.Datum) (row.Datum, error) {
	return s.keep(append(append(s.arena, a...), b...)), nil
}

func countBytes(each int64) implementation {
	return strictUnary(func(s *scratch, a row.Datum) (row.Datum, error) { return s.integer(each * int64(len(a))), nil })
}

func findBytes(s *scratch, data, part row.Datum) (row.Datum, error) {
	return s.integer(int64(bytes.Index(data, part)) + 1), nil
}

func getByte(s *scratch, data, index row.Datum) (row.Datum, error) {
	i := row.Int(index)
	if i < 0 || i >= int64(len(data)) {
		return nil, fmt.Errorf("index %d out of valid range, 0..%d", i, len(data)-1)
	}
	return s.integer(int64(data[i])), nil
}

func sliceBytes(_ *scratch, args []row.Datum) (row.Datum, error) {
	size := int64(len(args[0]))
	start, end := row.Int(args[1])-1, size
	if len(args) > 2 {
		if end = start + row.Int(args[2]); end < start {
			return nil, errNegativeLength
		}
	}
	return args[0][min(max(start, 0), size):min(max(end, 0), size)], nil
}

func md5OfBytes(s *scratch, data row.Datum) (row.Datum, error) {
	sum := md5.Sum(data)
	return s.keep(hex.AppendEncode(s.arena, sum[:])), nil
}

func hashBytes(newHash func() hash.Hash) implementation {
	return func(call *Expr, args []eval) eval {
		h := newHash()
		return strictUnary(func(s *scratch, data row.Datum) (row.Datum, error) {
			h.Reset()
			h.Write(data)
			return s.keep(h.Sum(s.arena)), nil
		})(call, args)
	}
}
