package replaydiff

import (
	"strings"
	"testing"
)

const (
	one    = `{"topic":"v","key":{"a":1,"b":"é"},"payload":{"a":1,"n":1.50}}` + "\n"
	commit = `{"commit":true,"epoch":1,"now":"2030-01-01T00:00:00Z"}` + "\n"
	added  = `{"topic":"d","key":null,"payload":{"row":{"a":1},"diff":1}}` + "\n"
)

func TestCompare(t *testing.T) {
	for name, c := range map[string]struct{ got, want, report string }{
		"written otherwise": {
			added + one + commit,
			"\ufeff" + `{ "payload": {"n": 1.50, "a": 1}, "key": {"b": "\u00e9", "a": 1}, "topic": "v" }` + "\r\n\r\n \n" +
				`{"topic":"d","payload":{"diff":1,"row":{"a":1}}}` + "\r\n" + `{"now":"2030-01-01T01:00:00+01:00","commit":true}`, "",
		},
		"no last commit": {one + commit, one, ""},
		"scale": {one, strings.Replace(one, "1.50", "1.5", 1), `epoch 1, topic v
  changed     {"a":1,"b":"é"}
    expected  {"a":1,"n":1.5}
    got       {"a":1,"n":1.50}`},
		"large numbers": {`{"topic":"v","payload":9007199254740993}`, `{"topic":"v","payload":9007199254740992}`, `epoch 1, topic v
  missing     9007199254740992
  unexpected  9007199254740993`},
		"another epoch": {commit + one + commit, one + commit + commit, `epoch 1, topic v
  missing     {"a":1,"b":"é"} {"a":1,"n":1.50}
epoch 2, topic v
  unexpected  {"a":1,"b":"é"} {"a":1,"n":1.50}`},
		"twice":       {added + added, added, "epoch 1, topic d\n" + `  unexpected  {"row":{"a":1},"diff":1}`},
		"empty epoch": {commit + commit, commit, "epochs: expected 1, got 2"},
		"clock":       {commit, strings.Replace(commit, "2030", "2031", 1), "epoch 1, clock: expected 2031-01-01T00:00:00Z, got 2030-01-01T00:00:00Z"},
		"dead letter": {`{"topic":"x","payload_base64":"/w==","headers":["a","b"]}`, `{"topic":"x","payload_base64":"/w==","headers":["a","c"]}`, `epoch 1, topic x
  missing     base64 "/w==" headers ["a","c"]
  unexpected  base64 "/w==" headers ["a","b"]`},
	} {
		if report := strings.Join(Compare(parse(t, c.got), parse(t, c.want)), "\n"); report != c.report {
			t.Errorf("%s: got\n%s\nwant\n%s", name, report, c.report)
		}
	}
}

func parse(t *testing.T, text string) []Epoch {
	t.Helper()
	epochs, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return epochs
}

func TestMalformedLines(t *testing.T) {
	for text, want := range map[string]string{
		`{"topic":"v",`:                  "malformed JSON",
		`{"topic":"v","topic":"w"}`:      "duplicate",
		`[]`:                             "expected a JSON object",
		`null`:                           `expected a record with a "topic"`,
		`{"commit":false}`:               `expected a record with a "topic"`,
		`{"topic":"v","value":1}`:        `unknown field "value"`,
		`{"commit":true,"topic":"v"}`:    `unknown field "topic"`,
		`{"commit":true,"now":"Monday"}`: `"now" must be a time`,
	} {
		if _, err := Parse([]byte(one + "\n" + text)); err == nil || !strings.HasPrefix(err.Error(), "line 3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s on line 3", text, err, want)
		}
	}
}
