package emit

import (
	"os"
	"strings"
	"testing"
)

// Each line of testdata/connect.tsv is a SQL value and then its field's schema and payload, or
// words of its error. Keys hold those bytes, so lines may be added and never changed.
func TestConnectJSONHasItsGoldenBytes(t *testing.T) {
	golden, err := os.ReadFile("testdata/connect.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(golden)) {
		parts := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		t.Run(parts[0], func(t *testing.T) {
			r := newRig(t, "WITH (key = 'k', format = 'connect_json') AS SELECT "+parts[0]+" AS k")
			if r.apply(); len(parts) == 2 {
				if got := r.flow.Views()[0].SomeError(); !strings.Contains(got, parts[1]) {
					t.Errorf("the error is %q, want %q", got, parts[1])
				}
				r.wantPublished()
				return
			}
			message := `{"schema":{"type":"struct","fields":[{` + parts[1] + `,"field":"k"}],"optional":false},"payload":{"k":` + parts[2] + `}}`
			r.wantPublished(message + " " + message)
		})
	}
}

func TestConnectJSONReconcilesAndDeletesWithNull(t *testing.T) {
	r := newRig(t, "WITH (format = 'connect_json', key_format = 'text') "+upsertView)
	const opening = `{"schema":{"type":"struct","fields":[{"type":"string","optional":true,"field":"s"},{"type":"int32","optional":true,"field":"id"}],"optional":false},"payload":`
	r.observe(`1 `+opening+`{"s":"a","id":1}}`, `3 `+opening+`{"s":"c","id":3}}`)
	r.apply("1=a", "2=b")
	r.wantPublished(`2 `+opening+`{"s":"b","id":2}}`, `3 `)
}

func TestOnlyTheKeyMustFitAConnectKey(t *testing.T) {
	r := newRig(t, "WITH (key = 'k', key_format = 'connect_json') AS SELECT s::real AS v, nullif(s, 'NaN')::real AS k FROM t")
	r.apply("1=NaN", "2=Infinity")
	if got, failing := r.publish(), r.flow.Views()[0].Errors(); len(got) != 1 || string(got[0].Value) != `{"v":"NaN","k":null}` || failing != 1 {
		t.Errorf("published %q, and %d rows fail", got, failing)
	}
}
