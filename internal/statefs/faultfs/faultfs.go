// Package faultfs is a disk in memory for tests, which can fail, crash and rot.
package faultfs

import (
	"errors"
	"io"
	"math/rand/v2"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"viewd/internal/statefs"
)

// Disk knows which of its writes have been synced.
type Disk struct {
	statefs.Disk
	memory *vfs.MemFS
	watch  atomic.Pointer[func(Write) error]
}

// Write is any operation that changes a Disk.
type Write struct {
	Path string
	Sync bool
}

// New returns an empty Disk.
func New() *Disk { return over(vfs.NewCrashableMem()) }

func over(memory *vfs.MemFS) *Disk {
	d := &Disk{memory: memory}
	d.FS = errorfs.Wrap(memory, errorfs.InjectorFunc(func(op errorfs.Op) error {
		watch := d.watch.Load()
		if watch == nil || op.Kind.ReadOrWrite() != errorfs.OpIsWrite {
			return nil
		}
		return (*watch)(Write{op.Path, op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData})
	}))
	return d
}

// Watch has a function called before each write, from any goroutine. Its error fails the write.
func (d *Disk) Watch(before func(Write) error) { d.watch.Store(&before) }

// AfterCrash returns a copy with all that was written, or after a power cut what was synced.
func (d *Disk) AfterCrash(powerCut bool) *Disk {
	config := vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(0, 0))}
	if powerCut {
		config.UnsyncedDataPercent = 0
	}
	return over(d.memory.CrashClone(config))
}

// Damage lets a function change the bytes of each file in a folder, if there is one.
func (d *Disk) Damage(dir string, change func(name string, content []byte)) error {
	names, _ := d.memory.List(dir)
	for _, name := range names {
		file, err := d.memory.OpenReadWrite(d.memory.PathJoin(dir, name), vfs.WriteCategoryUnspecified)
		if err != nil {
			return err
		}
		content, err := io.ReadAll(file)
		if change(name, content); err == nil {
			_, err = file.WriteAt(content, 0)
		}
		if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}
