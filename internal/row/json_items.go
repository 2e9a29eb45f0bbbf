package row

import "iter"

// JSONElements yields the elements of a jsonb array. They alias d.
func JSONElements(d Datum) iter.Seq[Datum] {
	return func(yield func(Datum) bool) {
		for items := inside(d); len(items) > 0; {
			var item []byte
			if item, items = cutItem(items); !yield(item) {
				return
			}
		}
	}
}

// JSONMembers yields the keys of a jsonb object, as jsonb strings, with their values. They alias d.
func JSONMembers(d Datum) iter.Seq2[Datum, Datum] {
	return func(yield func(key, value Datum) bool) {
		for items := inside(d); len(items) > 0; {
			var key, value []byte
			key, items = cutItem(items)
			if value, items = cutItem(items); !yield(key, value) {
				return
			}
		}
	}
}

// JSONLength counts the elements of a jsonb array.
func JSONLength(d Datum) int {
	n, _ := countItems(inside(d))
	return n
}
