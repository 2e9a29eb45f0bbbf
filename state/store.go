// Package state keeps a pipeline's checkpoint in Pebble.
//
// A checkpoint is a manifest and the batches that it lists. Batches never change, so
// each is written once, and one synced write of the manifest replaces a checkpoint
// with the next. docs/formats.md has the layout.
//
// A Store belongs to one goroutine at a time.
package state

import (
	"errors"
	"fmt"
	"log/slog"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"viewd/arrange"
)

// Store is a state folder, which it holds locked.
type Store struct {
	dir     string
	options *pebble.Options
	db      *pebble.DB
	lock    *pebble.Lock
	failure error // once set, db is nil

	manifest *manifest                  // nil until there is a checkpoint
	ids      map[*arrange.Batch]batchID // of the batches in memory that the manifest lists
	nextID   uint64
}

// Open opens a state folder, creating it if need be.
func Open(dir string, logger *slog.Logger) (*Store, error) { return open(vfs.Default, dir, logger) }

func open(fs vfs.FS, dir string, logger *slog.Logger) (*Store, error) {
	if err := makeDir(fs, dir); err != nil {
		return nil, fmt.Errorf("cannot create the state folder %s: %w", dir, err)
	}
	lock, err := pebble.LockDirectory(dir, fs)
	switch {
	case errors.Is(err, syscall.EAGAIN):
		return nil, fmt.Errorf("the state folder %s is locked by another process; stop that one, or give this one its own state.dir", dir)
	case err != nil:
		return nil, fmt.Errorf("cannot lock the state folder %s: %w", dir, err)
	}
	s := &Store{dir: dir, lock: lock, options: &pebble.Options{
		FS: fs, Lock: lock, Logger: pebbleLogger{logger},
		FormatMajorVersion: pebble.FormatVirtualSSTables,
		CacheSize:          1 << 20, // blocks are read once, at start
		// Corruption is returned to the reader as well, which can say what to do about it.
		EventListener: &pebble.EventListener{DataCorruption: func(pebble.DataCorruptionInfo) {}},
	}}
	// Hashes make up much of a block, so compression would cost more than it saved.
	s.options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	s.options.EnsureDefaults()
	if err = s.inspect(); err == nil {
		err = s.guard(s.openForWriting)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// inspect reads the manifest without writing, so that a folder of another format is left as it is.
func (s *Store) inspect() error {
	options := s.options.Clone()
	options.ReadOnly = true
	db, err := pebble.Open(s.dir, options)
	if errors.Is(err, pebble.ErrDBDoesNotExist) {
		return nil
	} else if err != nil {
		return s.unreadable(err)
	}
	s.manifest, err = s.readManifest(db)
	return errors.Join(err, db.Close())
}

func (s *Store) openForWriting() (err error) {
	if s.db, err = pebble.Open(s.dir, s.options); err != nil {
		return s.unreadable(err)
	}
	return s.sweep()
}

// fatalError is Pebble giving up, as it does when a write to one of its logs fails.
type fatalError struct{ error }

// guard returns a fatalError instead of panicking with it. Pebble may then hold locks
// for ever, so it is not called again, not even to close it.
func (s *Store) guard(use func() error) (err error) {
	if s.failure != nil {
		return s.failure
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fatalError:
			s.db, s.failure, err = nil, cause, cause
		default:
			panic(cause)
		}
	}()
	return use()
}

// makeDir syncs the parent too, or a power cut could take the new folder with it.
func makeDir(fs vfs.FS, dir string) error {
	if _, err := fs.Stat(dir); err == nil {
		return nil
	}
	if err := fs.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	parent, err := fs.OpenDir(fs.PathDir(dir))
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}

// Close releases the folder.
func (s *Store) Close() error {
	if s.db == nil {
		return s.lock.Close()
	}
	return errors.Join(s.db.Close(), s.lock.Close())
}

func (s *Store) unreadable(cause error) error {
	return fmt.Errorf("cannot read the state folder %s: %w; if it is damaged, remove it and viewd rebuilds it from the input topics", s.dir, cause)
}

type pebbleLogger struct{ *slog.Logger }

func (l pebbleLogger) Infof(format string, args ...any) {
	l.Debug("pebble", "detail", fmt.Sprintf(format, args...))
}

func (l pebbleLogger) Errorf(format string, args ...any) {
	l.Error("pebble", "detail", fmt.Sprintf(format, args...))
}

// Fatalf must not return.
func (l pebbleLogger) Fatalf(format string, args ...any) {
	panic(fatalError{errors.New("the state folder failed: " + fmt.Sprintf(format, args...))})
}
