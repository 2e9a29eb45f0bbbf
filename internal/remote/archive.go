// Package remote keeps copies of a pipeline's checkpoints in a bucket.
//
// A checkpoint there is a manifest and the data objects that hold its batches. Only
// epochs that Kafka has committed are checkpointed, so each is true whoever wrote it.
// What has to be settled is which is the newest, and what may be deleted while a fenced
// process can wake at any step:
//
//   - A writer's generation is the epoch of its own first commit, so Kafka orders the
//     writers. An object's name starts with its writer's generation, and is never used for
//     anything else. The manifest with the highest name is the newest.
//   - A writer puts a claim, then lists, and adopts batches only from the newest manifest.
//     From then on it carries over only those of its own last manifest.
//   - A writer puts its manifest, then lists, and deletes only what that listing shows and
//     that manifest does not need, and nothing if it shows a later generation.
//
// So a writer either sees its successor's claim, or the successor sees its manifest and
// never comes to need what is missing from that. A delete is then safe however late it
// arrives. No clock and no conditional write is needed. docs/formats.md has the bytes.
package remote

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path"
	"slices"

	"viewd/internal/blob"
)

var (
	// ErrNewer means that a later release of viewd has written to the archive. Nothing in it is touched.
	ErrNewer = errors.New("the remote checkpoints are of a newer format")
	// ErrUnreachable means that the bucket failed to answer a read, and may yet.
	ErrUnreachable = errors.New("the remote is unreachable")
)

func unanswered(err error) error {
	if errors.Is(err, blob.ErrNotFound) || errors.Is(err, blob.ErrRefused) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, err)
}

// Archive is the remote checkpoints of one lineage of one pipeline. It and its writers
// belong to one goroutine at a time.
type Archive struct {
	bucket  blob.Bucket
	folder  string
	lineage string
	logger  *slog.Logger

	read    map[name]*manifest // the claims, as nil, and the manifests that were read whole
	damaged map[name]bool
}

// Open returns an archive. It asks the bucket nothing.
func Open(bucket blob.Bucket, pipeline, lineage string, logger *slog.Logger) *Archive {
	return &Archive{
		bucket: bucket, folder: path.Join(pipelineFolder(pipeline), lineage), lineage: lineage, logger: logger,
		read: map[name]*manifest{}, damaged: map[name]bool{},
	}
}

// Probe reports whether a bucket lets a pipeline list its folder.
func Probe(ctx context.Context, bucket blob.Bucket, pipeline string) error {
	_, err := bucket.List(ctx, pipelineFolder(pipeline))
	return err
}

// pipelineFolder has a prefix because a pipeline's name may be all dots.
func pipelineFolder(pipeline string) string { return "viewd." + pipeline }

func (a *Archive) key(n name) string { return a.folder + "/" + n.String() }

// get returns an object's payload. It reports damage once, and remembers it.
func (a *Archive) get(ctx context.Context, n name) ([]byte, error) {
	object, err := a.bucket.Get(ctx, a.key(n))
	if err != nil {
		return nil, unanswered(err)
	}
	payload, err := unframe(a.key(n), object)
	if errors.Is(err, errDamaged) {
		a.condemn(n, err)
	}
	return payload, err
}

func (a *Archive) condemn(n name, cause error) {
	a.damaged[n] = true
	a.logger.Warn("an object of the remote checkpoints is damaged, and is passed over", "object", a.key(n), "cause", cause)
}

// listing is the size of each object. Files with other names are not viewd's, and are left alone.
type listing map[name]int64

// survey lists the archive, and reads the claims and manifests that it has not yet, so
// that a newer format is noticed before anything is done.
func (a *Archive) survey(ctx context.Context) (listing, error) {
	objects, err := a.bucket.List(ctx, a.folder)
	if err != nil {
		return nil, unanswered(err)
	}
	listed := listing{}
	for _, object := range objects {
		var n name
		if n.UnmarshalText([]byte(object.Name)) == nil {
			listed[n] = object.Size
		}
	}
	maps.DeleteFunc(a.read, func(n name, _ *manifest) bool { return !listed.has(n) })
	for _, n := range slices.Concat(listed.all(claimKind), listed.all(manifestKind)) {
		if err := a.load(ctx, n); err != nil && !isLost(err) {
			return nil, err
		}
	}
	return listed, nil
}

func (a *Archive) load(ctx context.Context, n name) error {
	if _, done := a.read[n]; done || a.damaged[n] {
		return nil
	}
	payload, err := a.get(ctx, n)
	var m *manifest
	if err == nil && n.kind == manifestKind {
		if m, err = parseManifest(a.key(n), payload); errors.Is(err, errDamaged) {
			a.condemn(n, err)
		}
	}
	if err == nil {
		a.read[n] = m
	}
	return err
}

// isLost tells an object that will never be read from a bucket that failed to answer.
func isLost(err error) bool { return errors.Is(err, blob.ErrNotFound) || errors.Is(err, errDamaged) }

// holds reports whether the objects of some extents are there, as far as a listing can tell.
func (a *Archive) holds(listed listing, extents []extent) bool {
	return !slices.ContainsFunc(extents, func(e extent) bool { return listed[e.Object] != e.ObjectSize || a.damaged[e.Object] })
}

// whole reports whether a manifest was read, and all its batches are held.
func (a *Archive) whole(listed listing, n name) bool {
	m := a.read[n]
	if m == nil {
		return false
	}
	for _, extents := range m.Batches {
		if !a.holds(listed, extents) {
			return false
		}
	}
	return true
}

func (l listing) has(n name) bool {
	_, listed := l[n]
	return listed
}

// all returns the names of one kind, oldest first.
func (l listing) all(of kind) []name {
	return slices.DeleteFunc(slices.SortedFunc(maps.Keys(l), name.compare), func(n name) bool { return n.kind != of })
}
