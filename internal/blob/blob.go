// Package blob is viewd's view of an object store: whole objects, by key. It has the
// store that is a folder; package s3 has the one that is a server.
package blob

import (
	"context"
	"errors"
)

// MaxSize is the most that Get reads of an object.
const MaxSize = 128 << 20

// Errors that a Bucket wraps, for callers to tell apart with errors.Is.
var (
	// ErrNotFound means that the bucket answered, and has no such object.
	ErrNotFound = errors.New("there is no such object")
	// ErrRefused means that trying again will not help until someone changes a setting,
	// as with wrong credentials or a missing bucket.
	ErrRefused = errors.New("refused")
)

// Object is an entry of a listing.
type Object struct {
	Name string // within its folder
	Size int64
}

// Bucket holds objects under keys with slashes. What a call has done when it returns,
// every later call sees. A Put or Delete that fails may still take effect, at any later
// time, so the data of a failed Put must not be changed.
type Bucket interface {
	// Put stores an object, all or nothing.
	Put(ctx context.Context, key string, data []byte) error
	// Get returns an object, or ErrNotFound.
	Get(ctx context.Context, key string) ([]byte, error)
	// List returns the objects directly within a folder, in any order. Those that are
	// put or deleted meanwhile may or may not be among them.
	List(ctx context.Context, folder string) ([]Object, error)
	// Delete removes an object, if it is there.
	Delete(ctx context.Context, key string) error
}
