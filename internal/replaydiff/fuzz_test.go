package replaydiff

import (
	"errors"
	"reflect"
	"strings"
	"testing"
)

// FuzzParse checks that a mistake has its line, and that line ends change nothing.
func FuzzParse(f *testing.F) {
	f.Add(`{"topic":"a","key":{"b":1.0,"a":[]},"payload_base64":"/w==","headers":["h","v"]}` + "\n" + `{"commit":true,"now":"2030-01-01T00:00:00Z"}`)
	f.Fuzz(func(t *testing.T, text string) {
		epochs, err := Parse([]byte(text))
		if _, located := errors.AsType[*Error](err); err != nil && !located {
			t.Fatal(err)
		}
		again, errAgain := Parse([]byte(strings.ReplaceAll(text, "\n", "\r\n\r\n")))
		if (err == nil) != (errAgain == nil) || !reflect.DeepEqual(epochs, again) {
			t.Fatalf("got %v, %v, and with other line ends %v, %v", epochs, err, again, errAgain)
		}
	})
}
