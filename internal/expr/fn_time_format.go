package expr

import (
	"viewd/internal/row"
	"viewd/internal/row/datetime"
)

// formatFunc applies a format to the first argument of a call.
type formatFunc func(s *scratch, d row.Datum, format datetime.Format) (row.Datum, error)

func timeFormatSignatures() []signature {
	const printDoc, readDoc = "The value printed by a template.", "The text read by a template."
	forInput := datetime.Format.CheckForInput
	span := templated("to_char", row.Interval, row.Text, datetime.Format.CheckForSpan, printInterval, printDoc)
	span.fails = func(args []*Expr) bool { return args[1].Op != OpConst || span.check(args) != nil }
	list := []signature{
		span,
		templated("to_date", row.Text, row.Date, forInput, readByTemplate(datetime.Format.ReadDate), readDoc),
		templated("to_timestamp", row.Text, row.Timestamptz, forInput, readByTemplate(datetime.Format.ReadTimestamp), readDoc),
	}
	for _, k := range timestampKinds() {
		form := templated("to_char", k, row.Text, func(datetime.Format) error { return nil }, printTimestamp(k), printDoc)
		form.fails = nil
		list = append(list, form)
	}
	return list
}

// templated defines a function of a value and a template. A constant template is checked when the call is bound.
func templated(name string, from, to row.Kind, check func(datetime.Format) error, apply formatFunc, doc string) signature {
	parse := func(template []byte) (datetime.Format, error) {
		format := datetime.ParseFormat(string(template))
		return format, check(format)
	}
	return signature{
		name: name, params: kinds{from, row.Text}, result: to, fails: always, doc: doc,
		check: func(args []*Expr) (err error) {
			if args[1].Op == OpConst {
				_, err = parse(args[1].Value)
			}
			return err
		},
		impl: func(call *Expr, args []eval) eval {
			formatOf := rememberLatest(parse)
			return strictBinary(func(s *scratch, d, template row.Datum) (row.Datum, error) {
				format, err := formatOf(template)
				if err != nil || len(template) == 0 && to == row.Text {
					return nil, err
				}
				return apply(s, d, format)
			})(call, args)
		},
	}
}

func printTimestamp(k row.Kind) formatFunc {
	var zone string
	if k == row.Timestamptz {
		zone = "UTC"
	}
	return func(s *scratch, d row.Datum, format datetime.Format) (row.Datum, error) {
		if datetime.IsInfiniteTimestamp(row.Int(d)) {
			return nil, nil
		}
		return s.keep(format.AppendTimestamp(s.arena, row.Int(d), zone)), nil
	}
}

func printInterval(s *scratch, d row.Datum, format datetime.Format) (row.Datum, error) {
	return s.keep(format.AppendSpan(s.arena, row.SpanOf(d))), nil
}

func readByTemplate(read func(datetime.Format, []byte) (int64, error)) formatFunc {
	return func(s *scratch, d row.Datum, format datetime.Format) (row.Datum, error) {
		return s.instant(read(format, d))
	}
}
