package emit

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"viewd/internal/row/rowtest"
)

// Each line of testdata/keys.tsv is a SQL value, its JSON key and its text key. Topics hold
// those bytes, so lines may be added and never changed.
func TestKeysHaveTheirGoldenBytes(t *testing.T) {
	golden, err := os.ReadFile("testdata/keys.tsv")
	if err != nil {
		t.Fatal(err)
	}
	covered := map[string]bool{}
	for line := range strings.Lines(string(golden)) {
		value, want, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		var keys []string
		for _, format := range []string{"json", "text"} {
			r := newRig(t, fmt.Sprintf("WITH (key = 'k', key_format = '%s') AS SELECT %s AS k", format, value))
			r.apply()
			for _, record := range r.publish() {
				keys = append(keys, string(record.Key))
			}
			covered[r.view.Columns[0].Type.Kind.String()] = true
		}
		if got := strings.Join(keys, "\t"); got != want {
			t.Errorf("%s has the keys\n%s, want\n%s", value, got, want)
		}
	}
	for _, kind := range rowtest.Kinds() {
		if !covered[kind.String()] {
			t.Errorf("no key has the type %s", kind)
		}
	}
}
