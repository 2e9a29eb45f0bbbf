package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	partialPrefix = ".partial-"
	// partialLife is how long a half-written file is taken to have a writer.
	partialLife = time.Hour
)

// Folder is a Bucket in the folder at this path, which is made when first written to.
type Folder string

// Put implements Bucket.
func (f Folder) Put(ctx context.Context, key string, data []byte) error {
	_, err := unlessHung(ctx, func() (struct{}, error) { return struct{}{}, writeFile(f.path(key), data) })
	return err
}

// Get implements Bucket.
func (f Folder) Get(ctx context.Context, key string) ([]byte, error) {
	return unlessHung(ctx, func() ([]byte, error) {
		file, err := os.Open(f.path(key))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s: %w", f.path(key), ErrNotFound)
		} else if err != nil {
			return nil, err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return nil, err
		}
		data := make([]byte, min(info.Size(), MaxSize))
		_, err = io.ReadFull(file, data)
		return data, err
	})
}

// List implements Bucket. It also clears away what crashed writers left.
func (f Folder) List(ctx context.Context, folder string) ([]Object, error) {
	return unlessHung(ctx, func() (objects []Object, err error) {
		entries, err := os.ReadDir(f.path(folder))
		if err != nil {
			return nil, unlessAbsent(err)
		}
		for _, entry := range entries {
			switch info, err := entry.Info(); {
			case unlessAbsent(err) != nil:
				return nil, err
			case err != nil || info.IsDir():
			case !strings.HasPrefix(entry.Name(), partialPrefix):
				objects = append(objects, Object{entry.Name(), info.Size()})
			case time.Since(info.ModTime()) > partialLife:
				_ = os.Remove(filepath.Join(f.path(folder), entry.Name())) // a reader may lack the right
			}
		}
		return objects, nil
	})
}

// Delete implements Bucket.
func (f Folder) Delete(ctx context.Context, key string) error {
	_, err := unlessHung(ctx, func() (struct{}, error) { return struct{}{}, unlessAbsent(os.Remove(f.path(key))) })
	return err
}

func (f Folder) path(key string) string { return filepath.Join(string(f), filepath.FromSlash(key)) }

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func writeFile(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := makeDir(dir); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, partialPrefix)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Chmod(0o640), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return syncDir(dir)
}

// makeDir syncs each parent, or a power cut could take the new folders with it.
func makeDir(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeDir(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	return syncDir(parent)
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// unlessHung leaves a call behind when ctx ends: one on a network file system may never return.
func unlessHung[T any](ctx context.Context, call func() (T, error)) (none T, _ error) {
	if ctx.Err() != nil {
		return none, ctx.Err()
	}
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EROFS) {
			err = fmt.Errorf("%w: %w", ErrRefused, err)
		}
		return result, err
	}
}
