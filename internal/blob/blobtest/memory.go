// Package blobtest has a bucket in memory for tests to meddle with, and the checks that
// every bucket must pass.
package blobtest

import (
	"bytes"
	"context"
	"hash/crc32"
	"maps"
	"path"
	"slices"
	"sync"

	"viewd/internal/blob"
)

// Memory is the objects that any number of clients share. The zero one is empty.
type Memory struct {
	mu      sync.Mutex
	objects map[string][]byte
}

// Verb is what a call does.
type Verb string

// The verbs. A listing takes two calls, each of which sees some of the keys.
const (
	Put    Verb = "put"
	Get    Verb = "get"
	List   Verb = "list"
	Delete Verb = "delete"
)

// Call is a client's request, which has no effect until Apply is called.
type Call struct {
	Verb  Verb
	Key   string
	Apply func()
}

// Gate stands between a client and the objects. It may wait, and it returns nil only if it
// has applied the call. If it fails a Put or Delete, it may apply that too, now or later.
type Gate func(ctx context.Context, call Call) error

// Client returns a bucket whose calls go through gate, or straight through if that is nil.
func (m *Memory) Client(gate Gate) blob.Bucket { return client{m, gate} }

// Objects returns the objects as they stand. Their bytes must not be changed.
func (m *Memory) Objects() map[string][]byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.objects)
}

// Set replaces an object, or given nil removes it.
func (m *Memory) Set(key string, data []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.objects == nil {
		m.objects = map[string][]byte{}
	}
	if m.objects[key] = data; data == nil {
		delete(m.objects, key)
	}
}

type client struct {
	*Memory
	gate Gate
}

func (c client) call(ctx context.Context, verb Verb, key string, apply func()) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if c.gate != nil {
		return c.gate(ctx, Call{verb, key, apply})
	}
	apply()
	return nil
}

func (c client) Put(ctx context.Context, key string, data []byte) error {
	return c.call(ctx, Put, key, func() { c.Set(key, append([]byte{}, data...)) })
}

func (c client) Get(ctx context.Context, key string) ([]byte, error) {
	var data []byte
	err := c.call(ctx, Get, key, func() { data = bytes.Clone(c.Objects()[key]) })
	if err == nil && data == nil {
		err = blob.ErrNotFound
	}
	return data, err
}

// List reads the keys in two pages, in an order that has nothing to do with their names.
func (c client) List(ctx context.Context, folder string) ([]blob.Object, error) {
	var listed []blob.Object
	for page := range uint32(2) {
		err := c.call(ctx, List, folder, func() {
			objects := c.Objects()
			for _, key := range slices.Sorted(maps.Keys(objects)) {
				if path.Dir(key) == folder && crc32.ChecksumIEEE([]byte(key))%2 == page {
					listed = append(listed, blob.Object{Name: path.Base(key), Size: int64(len(objects[key]))})
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return listed, nil
}

func (c client) Delete(ctx context.Context, key string) error {
	return c.call(ctx, Delete, key, func() { c.Set(key, nil) })
}
