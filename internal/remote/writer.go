package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"viewd/state"
)

// ErrSuperseded means that a later generation has claimed the archive. The writer is of no more use.
var ErrSuperseded = errors.New("another process has taken over the remote checkpoints")

// errRemoved is mended by uploading again.
var errRemoved = errors.New("something other than this process removed or changed objects of the checkpoint")

// Writer adds checkpoints to an archive.
type Writer struct {
	*Archive
	generation uint64
	serial     uint64 // of the last object
	objectSize int
	sent       int64

	claimed bool
	known   places // the batches that no delete, decided or yet to be, will reach
}

// NewWriter returns the writer of a generation: an epoch that the caller has committed,
// or must have before it uploads, and for which it has made no other writer.
func (a *Archive) NewWriter(generation uint64) *Writer {
	return &Writer{Archive: a, generation: generation, objectSize: defaultObjectSize}
}

// Sent is the bytes that the writer has put.
func (w *Writer) Sent() int64 { return w.sent }

// Upload adds a checkpoint, and those of its batches that the archive lacks. If it fails,
// the next one does not send again the batches that got through.
func (w *Writer) Upload(ctx context.Context, checkpoint *state.Export) error {
	if !w.claimed {
		if err := w.claim(ctx); err != nil {
			return err
		}
	}
	if err := w.putBatches(ctx, checkpoint); err != nil {
		return err
	}
	m := &manifest{checkpoint.Contents, places{}}
	for _, batch := range checkpoint.Batches() {
		m.Batches[batch] = w.known[batch]
	}
	payload, err := json.Marshal(m)
	if err != nil {
		return err
	}
	n := w.nextName(manifestKind)
	if _, err := w.put(ctx, n, append(beginFrame(nil), payload...)); err != nil {
		return err
	}
	w.read[n], w.known = m, maps.Clone(m.Batches)
	return w.collect(ctx, n)
}

func (w *Writer) claimName() name { return name{w.generation, 0, claimKind} }

func (w *Writer) nextName(of kind) name {
	w.serial++
	return name{w.generation, w.serial, of}
}

// put ends a frame and stores it, and returns its size.
func (w *Writer) put(ctx context.Context, n name, frame []byte) (int64, error) {
	object := endFrame(w.key(n), frame)
	if err := w.bucket.Put(ctx, w.key(n), object); err != nil {
		return 0, err
	}
	w.sent += int64(len(object))
	return int64(len(object)), nil
}

// surveyAsOwner fails if there is a later generation.
func (w *Writer) surveyAsOwner(ctx context.Context) (listing, error) {
	listed, err := w.survey(ctx)
	for n := range listed {
		if n.generation > w.generation {
			return nil, fmt.Errorf("%w: %s has objects from after epoch %d, at which this process began; if no other runs, Kafka has lost commits: delete that folder and restart", ErrSuperseded, w.folder, w.generation)
		}
	}
	return listed, err
}

// claim stops earlier generations from deciding on deletes, and adopts the newest manifest's batches.
func (w *Writer) claim(ctx context.Context) error {
	if _, err := w.surveyAsOwner(ctx); err != nil {
		return err
	}
	if _, err := w.put(ctx, w.claimName(), beginFrame(nil)); err != nil {
		return err
	}
	w.read[w.claimName()] = nil
	listed, err := w.surveyAsOwner(ctx)
	if err != nil {
		return err
	}
	w.claimed, w.known = true, places{}
	if newest := w.read[last(listed.all(manifestKind))]; newest != nil {
		maps.Copy(w.known, newest.Batches)
		w.forgetMissing(listed)
	}
	return nil
}

func (w *Writer) forgetMissing(listed listing) {
	maps.DeleteFunc(w.known, func(_ state.Digest, extents []extent) bool { return !w.holds(listed, extents) })
}

func (w *Writer) putBatches(ctx context.Context, checkpoint *state.Export) error {
	p := packer{Writer: w}
	for _, batch := range slices.DeleteFunc(checkpoint.Batches(), func(batch state.Digest) bool { return w.known[batch] != nil }) {
		if err := p.add(ctx, batch, checkpoint.Parts(batch)); err != nil {
			return err
		}
	}
	return p.flush(ctx)
}
