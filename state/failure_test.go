package state

import (
	"errors"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"viewd/internal/statefs"
)

// savedFolder returns a disk with a checkpoint, and the path of one of its files that has mark in its name.
func savedFolder(t *testing.T, mark string) (disk vfs.FS, path string) {
	t.Helper()
	disk = vfs.NewMem()
	s := mustOpen(t, disk)
	must(t, checkpointOf(1, newBatch('a', large)).saveTo(s))
	must(t, s.Close())
	for name := range files(t, disk) {
		if strings.Contains(name, mark) {
			path = max(path, name)
		}
	}
	return disk, path
}

func createEmpty(fs vfs.FS, path string) error {
	file, err := fs.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	return file.Close()
}

func TestMissingOrShortFileIsDamageThatRemoveMends(t *testing.T) {
	for _, test := range []struct {
		mark   string
		damage func(vfs.FS, string) error
	}{{".sst", vfs.FS.Remove}, {".sst", createEmpty}, {"/MANIFEST-", vfs.FS.Remove}, {"marker.format", vfs.FS.Remove}} {
		disk, path := savedFolder(t, test.mark)
		must(t, test.damage(disk, path))
		if _, err := read(disk); !errors.Is(err, ErrCorrupt) {
			t.Errorf("damage to %s gave %v", path, err)
		}
		must(t, RemoveOn(statefs.Disk{FS: disk}, testDir))
		must(t, mustOpen(t, disk).Close())
	}
}

func TestLaterPebbleFormatIsNotTakenForDamage(t *testing.T) {
	disk, path := savedFolder(t, "marker.format")
	must(t, disk.Rename(path, path[:len(path)-3]+"999"))
	if _, err := read(disk); err == nil || errors.Is(err, ErrCorrupt) || !strings.Contains(err.Error(), "use the viewd that wrote it") {
		t.Errorf("got %v", err)
	}
}

// fullWhile fails the creation of files as a full disk would.
func fullWhile(disk vfs.FS, full func() bool) vfs.FS {
	return errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpCreate && full() {
			return syscall.ENOSPC
		}
		return nil
	}))
}

func TestFullDiskIsNamedOnceWithItsWayOut(t *testing.T) {
	disk, _ := savedFolder(t, "")
	var full atomic.Bool
	fs := fullWhile(disk, full.Load)
	s := mustOpen(t, fs)
	full.Store(true)
	saving := checkpointOf(2, newBatch('b', large)).saveTo(s)
	must(t, s.Close())
	_, opening := read(fs)
	for _, err := range []error{saving, opening} {
		if err == nil || !strings.Contains(err.Error(), syscall.ENOSPC.Error()) || strings.Count(err.Error(), "has room") != 1 || strings.Contains(err.Error(), "remove it") {
			t.Errorf("got %v", err)
		}
	}
}

func TestTableThatACrashLeftUnfinishedCannotKeepTheDiskFull(t *testing.T) {
	disk, _ := savedFolder(t, "")
	left := disk.PathJoin(testDir, "7."+incomingFile)
	must(t, createEmpty(disk, left))
	_, err := read(fullWhile(disk, func() bool {
		_, err := disk.Stat(left)
		return err == nil
	}))
	must(t, err)
}
