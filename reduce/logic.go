package reduce

import (
	"bytes"

	"viewd/internal/plan"
	"viewd/internal/row"
)

// Distinct wants one empty value under each key that has any.
func Distinct(wave *Wave) {
	for i := range wave.Len() {
		_, values := wave.Input(i)
		for _, v := range values {
			if v.Diff > 0 {
				wave.Emit(i, nil, 1)
				break
			}
		}
	}
}

// Extremes returns the logic of min and max. Each value has one field for each
// call, and so has the one output, which can therefore be reduced again.
func Extremes(calls []plan.AggregateCall) Logic {
	best := make([]row.Datum, len(calls))
	var out []byte
	return func(wave *Wave) {
		for i := range wave.Len() {
			_, values := wave.Input(i)
			clear(best)
			live := false
			for _, v := range values {
				if v.Diff < 0 {
					continue
				}
				live = true
				rest := v.Value
				for c := range calls {
					var d row.Datum
					if d, rest = row.Next(rest); d != nil && (best[c] == nil || beats(&calls[c], d, best[c])) {
						best[c] = d
					}
				}
			}
			if live {
				out = out[:0]
				for _, d := range best {
					out = row.Append(out, d)
				}
				wave.Emit(i, out, 1)
			}
		}
	}
}

// beats settles ties such as 1.0 and 1.00 by their bytes, so that the winner does
// not depend on the order of arrival.
func beats(call *plan.AggregateCall, a, b row.Datum) bool {
	order := row.Compare(call.Arg.Type.Kind, a, b)
	if order == 0 {
		return bytes.Compare(a, b) < 0
	}
	return (order < 0) == (call.Func == plan.Min)
}
