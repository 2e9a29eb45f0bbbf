package format

import (
	"testing"

	"viewd/internal/row"
)

func TestJSONEncoder(t *testing.T) {
	encoder := NewJSONEncoder([]row.Column{
		{Name: "z", Type: row.Type{Kind: row.Int8}},
		{Name: "say \"é\"\n", Type: row.Type{Kind: row.Text}},
		{Name: "a", Type: row.Type{Kind: row.Boolean}},
	})
	got := encoder.Append([]byte("kept"), []row.Datum{row.AppendInt(nil, -9007199254740993), {}, nil})
	if want := `kept{"z":-9007199254740993,"say \"é\"\n":"","a":null}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := NewJSONEncoder(nil).Append(nil, nil); string(got) != "{}" {
		t.Errorf("no columns give %s", got)
	}
}
