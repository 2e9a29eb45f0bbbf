package expr

import "viewd/internal/row"

func jsonSignatures() []signature {
	const (
		doc     = "The field with this key, or the element at this index: from 0, or from the end if negative."
		textDoc = "The same as `->`, as text. JSON's null gives NULL."
	)
	field := func(_ *scratch, a, b row.Datum) (row.Datum, error) { return row.JSONField(a, b), nil }
	element := func(_ *scratch, a, b row.Datum) (row.Datum, error) { return row.JSONElement(a, row.Int(b)), nil }
	byKey, byIndex := kinds{row.JSONB, row.Text}, kinds{row.JSONB, row.Int4}
	return []signature{
		{name: "->", params: byKey, result: row.JSONB, impl: strictBinary(field), doc: doc},
		{name: "->", params: byIndex, result: row.JSONB, impl: strictBinary(element), doc: doc},
		{name: "->>", params: byKey, result: row.Text, impl: strictBinary(asText(field)), doc: textDoc},
		{name: "->>", params: byIndex, result: row.Text, impl: strictBinary(asText(element)), doc: textDoc},
		{name: "||", params: kinds{row.JSONB, row.JSONB}, result: row.JSONB, fails: always, impl: strictBinary(joinJSON),
			doc: "Merges two objects, the second winning. Anything else is joined as arrays."},
		rival("->", absent, row.Text), rival("->", absent, row.Int4), rival("->>", absent, row.Text), rival("->>", absent, row.Int4),
	}
}

func asText(extract binaryFunc) binaryFunc {
	return func(s *scratch, a, b row.Datum) (row.Datum, error) {
		d, err := extract(s, a, b)
		return s.jsonAs(row.Text, d), err
	}
}

// joinJSON writes both sides into one container, and parses that to order its keys.
func joinJSON(s *scratch, a, b row.Datum) (row.Datum, error) {
	container, brackets := row.JSONArray, "[]"
	if row.JSONTypeOf(a) == row.JSONObject && row.JSONTypeOf(b) == row.JSONObject {
		container, brackets = row.JSONObject, "{}"
	}
	items := func(d row.Datum) []byte {
		if row.JSONTypeOf(d) == container {
			return d[1 : len(d)-1]
		}
		return d
	}
	out := append(append(s.arena, brackets[0]), items(a)...)
	if len(items(a)) > 0 && len(items(b)) > 0 {
		out = append(out, ',')
	}
	return s.normalJSON(append(append(out, items(b)...), brackets[1]))
}
