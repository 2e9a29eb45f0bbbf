// Package statetest opens state folders in memory, for tests.
package statetest

import (
	"log/slog"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"viewd/arrange"
	"viewd/internal/statefs"
	"viewd/state"
)

// Open returns an empty store that lasts as long as the test. Unless fault is nil, it
// decides the outcome of each read and write of a file's contents.
func Open(tb testing.TB, fault func(path string, write bool) error) *state.Store {
	tb.Helper()
	disk := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if write := op.Kind == errorfs.OpFileWrite; fault != nil && (write || op.Kind == errorfs.OpFileReadAt) {
			return fault(op.Path, write)
		}
		return nil
	}))
	store, err := state.OpenOn(statefs.Disk{FS: disk}, "state", slog.New(slog.DiscardHandler))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := store.Close(); err != nil && fault == nil {
			tb.Error(err)
		}
	})
	return store
}

// Budget returns a budget on a store of its own, or nil for no bytes. Under one byte everything spills.
func Budget(tb testing.TB, bytes int64) *arrange.Budget {
	tb.Helper()
	if bytes == 0 {
		return nil
	}
	return Open(tb, nil).NewBudget(bytes)
}
