package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"viewd/internal/kafkatest"
)

func (f *fixture) useRemote(location string) {
	f.configure(freePort)
	settings, err := os.ReadFile(filepath.Join(f.dir, "viewd.yaml"))
	must(f.t, err)
	write(f.t, f.dir, "viewd.yaml", string(settings)+"state:\n  remote: "+location+"\n")
}

// loseDiskAndInput removes the state folder, and the input before an offset.
func (f *fixture) loseDiskAndInput(before int64) {
	must(f.t, os.RemoveAll(filepath.Join(f.dir, "data")))
	deleted, err := f.Admin.DeleteRecords(f.t.Context(), kadm.Offsets{f.input: {0: {Topic: f.input, At: before}}})
	must(f.t, err)
	must(f.t, deleted.Error())
}

// checkRestores ends one pod by SIGTERM and one by --once, and each successor has only the remote.
func checkRestores(t *testing.T, f *fixture) {
	first := spawn(t, "run", f.dir)
	first.awaitReady()
	_, metrics := first.get("/metrics")
	contains(t, metrics, "\nviewd_remote_lag_seconds ")
	first.stop()
	first.exits(exitDone)
	for i, n := range []string{"4", "5"} {
		f.loseDiskAndInput(int64(2 + i))
		f.put(1, n)
		viewd(t, "run", "--once", f.dir).exits(exitDone, "restored a remote checkpoint")
	}
	equal(t, f.published(), `{"g":"a","n":5} {"g":"a","n":7} {"g":"a","n":8}`)
}

func TestRemoteFolder(t *testing.T) {
	t.Parallel()
	f := fedFixture(t, kafkatest.Brokers(t))
	f.useRemote("copies")
	checkRestores(t, f)

	damageFiles(t, filepath.Join(f.dir, "data"))
	f.put(1, "6")
	viewd(t, "run", "--once", f.dir).exits(exitDone, "restored a remote checkpoint")
	equal(t, strings.HasSuffix(f.published(), `{"g":"a","n":8} {"g":"a","n":9}`), true)

	must(t, os.RemoveAll(filepath.Join(f.dir, "copies")))
	f.loseDiskAndInput(5)
	viewd(t, "run", "--once", f.dir).exits(exitFailed, "the remote has no checkpoint", "retention removed")
}

// damageFiles inverts a byte in the middle of each of Pebble's tables, logs and manifests.
func damageFiles(t *testing.T, dir string) {
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		if regexp.MustCompile(`\.sst$|^MANIFEST|\.log$`).MatchString(entry.Name()) {
			data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if must(t, err); len(data) > 0 {
				data[len(data)/2] ^= 0xff
			}
			write(t, dir, entry.Name(), string(data))
		}
	}
}
