package replayio

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"viewd/internal/topic"
)

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestALineWithoutEndIsRefused(t *testing.T) {
	reader := NewReader(endless{}, func(string) bool { return true })
	reader.maxLine = 1 << 20
	if _, err := reader.Next(); err == nil || err.Error() != "line 1: it is longer than 1 MiB" {
		t.Errorf("got %v", err)
	}
}

func TestAFileThatWasSavedWronglyIsToldSo(t *testing.T) {
	for input, want := range map[string]string{
		"\xff\xfe{\x00}\x00":                   "UTF-16",
		"{\"commit\":true}\r{\"commit\":true}": "carriage return",
		"{\n  \"commit\": true\n}":             "jq -c",
		`[{"commit":true}]`:                    "from an array",
	} {
		if _, err := readAll(strings.NewReader(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", input, err, want)
		}
	}
}

// FuzzLines checks that any message which is read survives being printed and read again.
func FuzzLines(f *testing.F) {
	f.Add(`{"topic":"a","partition":1,"offset":2,"ts":3,"key":{"id":1},"payload":"\u00e9` + "\xff" + `","headers":["h",null]}`)
	f.Add("\ufeff" + `{"topic":"a","key_base64":"/w==","headers_base64":{"/w==":""}}` + "\r\n" + `{"commit":true,"now":"2030-01-01T00:00:00Z"}`)
	f.Fuzz(func(t *testing.T, input string) {
		lines, err := readAll(strings.NewReader(input))
		if _, located := errors.AsType[*Error](err); err != nil && !located {
			t.Fatal(err)
		}
		for _, line := range lines {
			m, printed := line.Message, new(bytes.Buffer)
			if err := NewWriter(printed).Epoch(1, time.Time{}, []Record{{Topic: "a", Key: m.Key, Value: m.Value, Headers: m.Headers}}); err != nil {
				t.Fatal(err)
			}
			again, err := readAll(printed)
			if err != nil || len(again) != 2 || !sameBytes(again[0].Message.Key, m.Key) || !sameBytes(again[0].Message.Value, m.Value) || !sameHeaders(again[0].Message.Headers, m.Headers) {
				t.Fatalf("%v comes back as %v, %v", m, again, err)
			}
		}
	})
}

func sameBytes(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

// sameHeaders takes an empty list for none.
func sameHeaders(a, b topic.Headers) bool { return len(a) <= 1 && len(b) <= 1 || bytes.Equal(a, b) }
