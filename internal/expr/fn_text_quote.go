package expr

import (
	"bytes"

	"viewd/internal/row"
)

// quotedKeywords are those of PostgreSQL 15's keywords that are reserved in any way, between spaces.
const quotedKeywords = " all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both" +
	" case cast char character check coalesce collate collation column concurrently constraint create cross current_catalog" +
	" current_date current_role current_schema current_time current_timestamp current_user dec decimal default deferrable desc" +
	" distinct do else end except exists extract false fetch float for foreign freeze from full grant greatest group grouping" +
	" having ilike in initially inner inout int integer intersect interval into is isnull join lateral leading least left like" +
	" limit localtime localtimestamp national natural nchar none normalize not notnull null nullif numeric offset on only or" +
	" order out outer overlaps overlay placing position precision primary real references returning right row select" +
	" session_user setof similar smallint some substring symmetric table tablesample then time timestamp to trailing treat trim" +
	" true union unique user using values varchar variadic verbose when where window with xmlattributes xmlconcat xmlelement" +
	" xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable "

func quoteSignatures() []signature {
	quoter := func(quote func(dst, text []byte) []byte) unaryFunc {
		return func(s *scratch, text row.Datum) (row.Datum, error) { return s.keep(quote(s.arena, text)), nil }
	}
	nullable := lenient(func(*Expr) variadicFunc {
		return func(s *scratch, args []row.Datum) (row.Datum, error) {
			return s.keep(appendLiteral(s.arena, args[0])), nil
		}
	})
	list := []signature{{name: "quote_ident", params: kinds{row.Text}, result: row.Text, impl: strictUnary(quoter(appendIdentifier)),
		doc: "The text as a SQL name, in quotes if it needs them."}}
	for _, k := range (kinds{row.Text, anyAsText}) {
		list = append(list,
			signature{name: "quote_literal", params: kinds{k}, result: row.Text, impl: strictUnary(quoter(appendLiteral)), doc: "The text as a SQL literal."},
			signature{name: "quote_nullable", params: kinds{k}, result: row.Text, impl: nullable, doc: "The same as `quote_literal`, but `NULL` for NULL."})
	}
	return list
}

// appendQuoted doubles the quote, and the other byte, wherever the text has them.
func appendQuoted(dst, text []byte, quote, other byte) []byte {
	dst = append(dst, quote)
	for _, c := range text {
		if c == quote || c == other {
			dst = append(dst, c)
		}
		dst = append(dst, c)
	}
	return append(dst, quote)
}

func appendLiteral(dst, text []byte) []byte {
	if text == nil {
		return append(dst, "NULL"...)
	}
	if bytes.IndexByte(text, '\\') >= 0 {
		dst = append(dst, 'E')
	}
	return appendQuoted(dst, text, '\'', '\\')
}

func appendIdentifier(dst, name []byte) []byte {
	plain := len(name) > 0
	for i, c := range name {
		plain = plain && ('a' <= c && c <= 'z' || c == '_' || i > 0 && '0' <= c && c <= '9')
	}
	spaced := append(append(append(dst, ' '), name...), ' ')[len(dst):]
	if plain && !bytes.Contains([]byte(quotedKeywords), spaced) {
		return append(dst, name...)
	}
	return appendQuoted(dst, name, '"', '"')
}
