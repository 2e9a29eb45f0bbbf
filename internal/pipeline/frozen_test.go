package pipeline

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"viewd/internal/blob"
	"viewd/internal/topic"
	"viewd/state"
)

var freeze = flag.Bool("freeze", false, "write the checkpoint in state/testdata anew; never for a format that was released")

const frozenDir = "../../state/testdata/v1"

var frozenAt = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// TestFrozenCheckpoint resumes from what an earlier release wrote, with none of the input
// that it had read, and holds the views to a pipeline that reads it all. It fails if a
// format, a row's encoding, the key hash or an arrangement's name has drifted.
func TestFrozenCheckpoint(t *testing.T) {
	if *freeze {
		writeFrozen(t)
	}
	for _, c := range []struct {
		from    string
		workers int
	}{{"state", 2}, {"remote", 3}} {
		t.Run(c.from, func(t *testing.T) {
			resumed, reference := newShelving(t, t.TempDir()), newShelving(t, t.TempDir())
			wantNoError(t, os.CopyFS(filepath.Join(resumed.dir, c.from), os.DirFS(filepath.Join(frozenDir, c.from))))
			resumed.workers = c.workers
			resumed.thaw(reference)

			published, records := resumed.rows(), len(resumed.records())
			if resumed.runAt(0); len(resumed.records()) != records {
				t.Fatal("a plain restart published something")
			}
			resumed.wantArrangementsOfFrozen()
			for i, step := range laterSteps {
				for _, s := range []*shelving{resumed, reference} {
					step.change(s)
					s.runAt(step.minutes)
				}
				got, want := resumed.rows(), reference.rows()
				for view := range want {
					if got[view] != want[view] {
						t.Fatalf("after step %d, %s is\n%s\nwant\n%s", i, view, got[view], want[view])
					}
				}
				for _, view := range step.changes {
					if got[view] == published[view] {
						t.Errorf("step %d did not change %s", i, view)
					}
				}
				published = got
			}
		})
	}
}

// laterSteps end by retracting every stored row.
var laterSteps = []struct {
	minutes int
	change  func(*shelving)
	changes []string
}{
	{1, func(s *shelving) { s.shelf(4, "3", 4) }, []string{"held"}},
	{15, func(*shelving) {}, []string{"recent"}},
	{16, func(s *shelving) {
		s.item(2, 200)
		s.send("items", "60", "")
		s.send("items", "1", "")
		s.shelf(2, "null", 1)
		s.send("sales", "", `{"item":5,"amount":1000}`)
	}, []string{"every_type", "totals", "extremes", "heaviest", "neighbours", "takings", "within"}},
	{17, func(s *shelving) {
		for id := range 61 {
			s.send("items", fmt.Sprint(id), "")
			s.send("shelves", fmt.Sprint(id), "")
		}
	}, []string{"every_type", "totals", "extremes", "heaviest", "neighbours", "takings", "within", "recent", "held"}},
}

func writeFrozen(t *testing.T) {
	for _, name := range []string{"state", "remote"} {
		wantNoError(t, os.RemoveAll(filepath.Join(frozenDir, name)))
	}
	s := newShelving(t, frozenDir)
	for id := 1; id <= 60; id++ { // enough for min and max to split their groups
		s.item(id, id)
		s.send("sales", "", fmt.Sprintf(`{"item":%d,"amount":%d}`, id%7, id))
	}
	for id, parent := range []string{"null", "0", "1", "2"} {
		s.shelf(id, parent, id+1)
	}
	s.runAt(-5)
	s.item(3, 33)
	s.send("items", "9", "")
	s.shelf(1, "0", 6) // which the view held owes, as the next row fails
	s.shelf(4, "3", 0)
	s.runAt(0)

	frozen := map[string]frozenTopic{}
	for name, stored := range s.topics {
		saved := frozenTopic{ID: stored.id, Compacted: stored.compacted, End: s.first(name).end()}
		for _, slot := range s.first(name).slots {
			if m := slot.message; m != nil {
				saved.Messages = append(saved.Messages, frozenMessage{m.Offset, string(m.Key), string(m.Value), m.Headers})
			}
		}
		frozen[name] = saved
	}
	encoded, err := json.MarshalIndent(frozen, "", "")
	wantNoError(t, err)
	wantNoError(t, os.WriteFile(filepath.Join(frozenDir, "topics.json"), append(encoded, '\n'), 0o600))
}

// frozenTopic has one partition.
type frozenTopic struct {
	ID        string
	Compacted bool
	End       int64
	Messages  []frozenMessage
}

type frozenMessage struct {
	Offset     int64
	Key, Value string        // empty for null
	Headers    topic.Headers `json:",omitempty"`
}

// shelving is the frozen views on a cluster, with a state folder and a remote one in dir.
type shelving struct {
	scenario
	dir, sql string
	workers  int
}

var shelvingInputs = []string{"items", "shelves", "sales"}

func newShelving(t *testing.T, dir string) *shelving {
	sql, err := os.ReadFile(filepath.Join(frozenDir, "views.sql"))
	wantNoError(t, err)
	s := &shelving{newScenario(t), dir, string(sql), 2}
	clear(s.topics)
	for _, name := range shelvingInputs {
		s.create(name, 1, false)
	}
	return s
}

// thaw gives s the topics, less what its inputs held, and gives that to the reference.
func (s *shelving) thaw(reference *shelving) {
	var frozen map[string]frozenTopic
	encoded, err := os.ReadFile(filepath.Join(frozenDir, "topics.json"))
	wantNoError(s.t, err)
	wantNoError(s.t, json.Unmarshal(encoded, &frozen))
	for name, saved := range frozen {
		s.create(name, 1, saved.Compacted)
		partition := s.first(name)
		s.topics[name].id, partition.slots = saved.ID, make([]slot, saved.End)
		for _, m := range saved.Messages {
			if slices.Contains(shelvingInputs, name) {
				partition.start = saved.End
				reference.send(name, m.Key, m.Value)
				continue
			}
			kept := message(m.Key, m.Value)
			kept.Offset, kept.Headers = m.Offset, m.Headers
			partition.slots[m.Offset].message = &kept
		}
	}
}

func (s *shelving) send(name, key, value string) { s.first(name).add(message(key, value), false) }

func (s *shelving) shelf(id int, parent string, divisor int) {
	s.send("shelves", fmt.Sprint(id), fmt.Sprintf(`{"parent":%s,"name":"shelf %d","divisor":%d}`, parent, id, divisor))
}

func (s *shelving) item(id, n int) {
	s.send("items", fmt.Sprint(id), fmt.Sprintf(`{"shelf":%d,"price":%d.50,"weight":%d.25,"label":"é%02d","sold":%t,"added":%q,"made":"2029-01-%02d",`+
		`"shelf_life":"1 mon %d days 1.5 s","code":"00000000-0000-0000-0000-%012d","details":{"n":[%d,null]},"sizes":[%d,null],"picture":"AAH/"}`,
		n%2*3, n-10, n, n, n%3 == 0, frozenAt.Add(time.Duration(n-30)*time.Minute).Format(time.RFC3339), 1+n%5, n, n, n, n))
}

func (s *shelving) runAt(minutes int) {
	store, err := state.Open(filepath.Join(s.dir, "state"), quiet())
	wantNoError(s.t, err)
	defer func() { wantNoError(s.t, store.Close()) }()
	p := s.pipeline(s.sql, store)
	p.options.Remote, p.options.Workers = blob.Folder(filepath.Join(s.dir, "remote")), s.workers
	p.uploads, p.now = newUploads(&p.options), func() time.Time { return frozenAt.Add(time.Duration(minutes) * time.Minute) }
	wantNoError(s.t, runToEnd(s.t, p))
}

func (s *shelving) views() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.topics)), func(name string) bool {
		return slices.Contains(shelvingInputs, name) || name == progressTopic("p")
	})
}

func (s *shelving) records() (all []string) {
	for _, name := range s.views() {
		all = append(all, s.values(name)...)
	}
	return all
}

// rows is what each view's topic comes to.
func (s *shelving) rows() map[string]string {
	all := map[string]string{}
	for _, name := range s.views() {
		rows := map[string]string{}
		for _, slot := range s.first(name).slots {
			if m := slot.message; m != nil {
				if rows[string(m.Key)] = string(m.Value); len(m.Value) == 0 {
					delete(rows, string(m.Key))
				}
			}
		}
		all[name] = fmt.Sprint(rows)
	}
	return all
}

// wantArrangementsOfFrozen catches a renamed arrangement that was quietly rebuilt from a stored table.
func (s *shelving) wantArrangementsOfFrozen() {
	names := func(dir string) []string {
		store, err := state.Open(dir, quiet())
		wantNoError(s.t, err)
		defer func() { wantNoError(s.t, store.Close()) }()
		checkpoint := store.Export()
		defer checkpoint.Close()
		return slices.Sorted(maps.Keys(checkpoint.Arrangements))
	}
	frozen := s.t.TempDir()
	wantNoError(s.t, os.CopyFS(frozen, os.DirFS(filepath.Join(frozenDir, "state"))))
	if was, is := names(frozen), names(filepath.Join(s.dir, "state")); !slices.Equal(was, is) {
		s.t.Fatalf("the arrangements were\n%v\nand are now\n%v", was, is)
	}
}
