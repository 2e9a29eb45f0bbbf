package expr

import "viewd/internal/row"

func textSetSignatures() (list []signature) {
	for _, params := range []kinds{{row.Text, row.Text}, {row.Text, row.Text, row.Text}} {
		list = append(list, setSignature("string_to_table", params, row.Text,
			setForm{rows: statelessRows(delimitedRows), lenient: true, doc: "The elements that `string_to_array` gives."}))
	}
	add := func(form regexForm, rows func(*scratch, *regexCall, *rowSink)) {
		for _, params := range form.paramLists() {
			s := setSignature(form.name, params, form.result, setForm{rows: form.rows(rows), doc: form.doc})
			s.check = form.check
			list = append(list, s)
		}
	}
	add(regexForm{name: "regexp_split_to_table", options: []string{"flags"}, result: row.Text,
		doc: "The texts between the matches. Takes flags."}, splitRows)
	add(regexForm{name: "regexp_matches", options: []string{"flags"}, global: true, result: row.ArrayOf(row.Text),
		doc: "What `regexp_match` gives for the first match, or with the flag `g` for each."}, matchRows)
	return list
}

func (o *rowSink) giveElements(array row.Datum) {
	for element := range row.Elements(array) {
		o.give(element)
	}
}

func delimitedRows(s *scratch, args []row.Datum, out *rowSink) error {
	array, err := stringToArray(s, row.Text, args)
	out.giveElements(array)
	return err
}

func (f regexForm) rows(give func(*scratch, *regexCall, *rowSink)) func(*SetCall) rowsFunc {
	return func(*SetCall) rowsFunc {
		c := &regexCall{form: f}
		return func(s *scratch, args []row.Datum, out *rowSink) error {
			err := c.read(args)
			if err == nil {
				give(s, c, out)
			}
			return err
		}
	}
}

func splitRows(s *scratch, c *regexCall, out *rowSink) {
	array, _ := regexSplit(s, c)
	out.giveElements(array)
}

func matchRows(s *scratch, c *regexCall, out *rowSink) {
	for match := range c.matches() {
		if s.arena = s.arena[:0]; !out.give(c.groupArray(s, match)) || !c.global {
			return
		}
	}
}
