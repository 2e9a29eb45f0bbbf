package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"viewd/internal/kafkatest"
)

func TestResetAcceptsALossOnlyWhenTold(t *testing.T) {
	t.Parallel()
	f := fedFixture(t, kafkatest.Brokers(t))
	viewd(t, "run", "--once", f.dir).exits(exitDone)
	contains(t, viewd(t, "reset", f.dir).exits(exitDone).stdout.String(), "nothing to reset")

	var first kadm.Offsets
	first.AddOffset(f.input, 0, 1, -1)
	deleted, err := f.Admin.DeleteRecords(t.Context(), first)
	must(t, err)
	must(t, deleted.Error())
	data := filepath.Join(f.dir, "data")
	must(t, os.Rename(data, data+".old"))
	refused := func() {
		viewd(t, "run", "--once", f.dir).exits(exitFailed, "retention removed", "viewd reset --topic "+f.input)
	}
	refused()

	viewd(t, "reset", "--yes", "--topic", "other", f.dir).exits(exitMistake, `nothing of topic "other"`, f.input)
	for _, answer := range []string{"", "no\n"} {
		asked := begin(t, strings.NewReader(answer), "reset", f.dir).exits(exitFailed, "nothing was reset")
		contains(t, asked.stdout.String(), "offsets 0 to 0 of topic "+f.input, "leave the views")
	}
	refused()
	before := f.published()
	begin(t, strings.NewReader("yes\n"), "reset", "--topic", f.input, f.dir).exits(exitDone)
	equal(t, f.published(), before)

	// The old checkpoint has the row that was given up.
	must(t, os.RemoveAll(data))
	must(t, os.Rename(data+".old", data))
	viewd(t, "run", "--once", f.dir).exits(exitDone)
	equal(t, f.published(), before+` {"g":"a","n":3}`)
}
