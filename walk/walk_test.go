package walk

import (
	"fmt"
	"strings"
	"testing"

	"viewd/arrange"
	"viewd/internal/lattice"
)

// byFirstLetter makes keys collide when they start alike.
func byFirstLetter(key string) arrange.Key {
	return arrange.Key{Hash: uint64(key[0]), Bytes: []byte(key)}
}

// batch reads updates such as "+a=x -b=y".
func batch(at lattice.Time, updates string) *arrange.Batch {
	var all arrange.Updates
	for update := range strings.FieldsSeq(updates) {
		key, value, _ := strings.Cut(update[1:], "=")
		all.Add(byFirstLetter(key), []byte(value), map[byte]int64{'+': 1, '-': -1}[update[0]])
	}
	return all.Seal(at)
}

func batches(all ...*arrange.Batch) []*arrange.Batch { return all }

// describe prints a line for each key, and a rule after each window.
func describe(sources Sources, budget int) (text string, inputWaste int) {
	var walker Walker
	var out strings.Builder
	walker.Start(sources)
	for window := walker.Next(budget); window != nil; window = walker.Next(budget) {
		for _, group := range window.Groups {
			fmt.Fprintf(&out, "%s seeds %v", group.Key.Bytes, group.Seeds)
			for side, records := range [][]Record{group.Input, group.Output} {
				out.WriteString([]string{" in", " out"}[side])
				for _, r := range records {
					fmt.Fprintf(&out, " #%d:%s%v%+d", r.Value, window.Value(r.Value), r.Time, r.Diff)
				}
			}
			out.WriteString("\n")
		}
		out.WriteString("--\n")
	}
	inputWaste, _ = walker.Stop()
	return out.String(), inputWaste
}

func TestWindows(t *testing.T) {
	at := lattice.At
	for _, c := range []struct {
		name    string
		sources Sources
		budget  int
		want    string
		waste   int
	}{
		{
			"the example in the docs",
			Sources{
				Prior:  batches(batch(at(0), "+a=3 +b=5 +c=1"), batch(at(1), "+a=7")),
				Novel:  batches(batch(at(2), "-a=7 +a=4 -c=1")),
				Output: batches(batch(at(0), "+a=3 +b=5 +c=1"), batch(at(1), "-a=3 +a=7")),
				Lower:  lattice.Frontier{at(2)},
			}, 100, `
a seeds [(2)] in #0:3(2)+1 #1:4(2)+1 out #2:7(2)+1
c seeds [(2)] in out #3:1(2)+1
--`, 4,
		},
		{
			"novel and prior records of one value share a number",
			Sources{
				Prior: batches(batch(at(0), "+a=x")),
				Novel: batches(batch(at(3), "+a=x"), batch(at(2), "-a=x +a=y")),
				Lower: lattice.Frontier{at(1)},
			}, 100, `
a seeds [(2) (3)] in #0:x(1)+1 #0:x(2)-1 #0:x(3)+1 #1:y(2)+1 out
--`, 0,
		},
		{
			"two unmerged batches advance to one record",
			Sources{
				Prior:  batches(batch(at(0, 1), "+a=x"), batch(at(1, 1), "+a=x")),
				Novel:  batches(batch(at(2), "+a=y")),
				Output: batches(batch(at(0, 1), "+a=n"), batch(at(1, 1), "+a=n")),
				Lower:  lattice.Frontier{at(2)},
			}, 100, `
a seeds [(2)] in #0:x(2,1)+2 #1:y(2)+1 out #2:n(2,1)+2
--`, 1,
		},
		{
			"due keys merge with the novel heads",
			Sources{
				Prior: batches(batch(at(0), "+a=x +c=x +e=x")),
				Novel: batches(batch(at(1), "+b=x +c=y")),
				Due:   batches(batch(at(1, 2), "+a +c +d")),
				Lower: lattice.Frontier{at(1)},
			}, 100, `
a seeds [(1,2)] in #0:x(1)+1 out
b seeds [(1)] in #1:x(1)+1 out
c seeds [(1) (1,2)] in #2:x(1)+1 #3:y(1)+1 out
d seeds [(1,2)] in out
--`, 0,
		},
		{
			"folded prior records are the output too",
			Sources{
				Prior: batches(batch(at(0), "+a=3 +b=5"), batch(at(1), "-a=3 +a=7")),
				Novel: batches(batch(at(2), "+a=1 +a=7 +c=2")),
				Lower: lattice.Frontier{at(2)}, Folded: true,
			}, 100, `
a seeds [(2)] in #0:1(2)+1 #1:7(2)+2 out #2:7(2)+1
c seeds [(2)] in #3:2(2)+1 out
--`, 3,
		},
		{
			"the budget counts records and never splits a key",
			Sources{
				Prior: batches(batch(at(0), "+a=1 +a=2 +a=3")),
				Novel: batches(batch(at(1), "+a=4 +b=1 +c=1 +d=1")),
				Lower: lattice.Frontier{at(1)},
			}, 2, `
a seeds [(1)] in #0:1(1)+1 #1:2(1)+1 #2:3(1)+1 #3:4(1)+1 out
--
b seeds [(1)] in #0:1(1)+1 out
c seeds [(1)] in #1:1(1)+1 out
--
d seeds [(1)] in #0:1(1)+1 out
--`, 0,
		},
		{
			"collisions across several windows",
			Sources{
				Prior:  batches(batch(at(0), "+k1=x +k2=x +k4=x")),
				Novel:  batches(batch(at(1), "+k1=y +k3=y"), batch(at(1), "+k4=y")),
				Output: batches(batch(at(0), "+k1=p +k2=q +k4=r")),
				Lower:  lattice.Frontier{at(1)},
			}, 1, `
k1 seeds [(1)] in #0:x(1)+1 #1:y(1)+1 out #2:p(1)+1
--
k3 seeds [(1)] in #0:y(1)+1 out
--
k4 seeds [(1)] in #0:x(1)+1 #1:y(1)+1 out #2:r(1)+1
--`, 0,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, waste := describe(c.sources, c.budget)
			if strings.TrimSpace(got) != strings.TrimSpace(c.want) || waste != c.waste {
				t.Errorf("got, with waste %d:\n%s\nwant, with waste %d:%s", waste, got, c.waste, c.want)
			}
		})
	}
}

func TestAWalkReadsOnlyWhatItsWindowsNeed(t *testing.T) {
	hash := arrange.SeededHash(1)
	numbered := func(at lattice.Time, count int) *arrange.Batch {
		var updates arrange.Updates
		for i := range count {
			key := fmt.Append(nil, i)
			updates.Add(arrange.Key{Hash: hash(key), Bytes: key}, []byte(at.String()), 1)
		}
		return updates.Seal(at)
	}
	var walker Walker
	walker.Start(Sources{Prior: batches(numbered(lattice.At(0), 10000)), Novel: batches(numbered(lattice.At(1), 100)), Lower: lattice.Frontier{lattice.At(1)}})
	for want := 20; walker.Next(20) != nil; want += 20 {
		if read := walker.input.Read(); read != want {
			t.Fatalf("read %d records for windows that hold %d", read, want)
		}
	}
	if read := walker.input.Read(); read != 200 {
		t.Errorf("read %d records in all, want 200", read)
	}
}
