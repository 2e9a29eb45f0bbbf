package remote

import (
	"context"
	"errors"
	"slices"

	"viewd/internal/blob"
)

// keptCheckpoints leaves some to fall back on, and gives a restore time to finish.
const keptCheckpoints = 3

// collect checks that the checkpoint just written is whole, and drops what is older than the last few.
func (w *Writer) collect(ctx context.Context, newest name) error {
	listed, err := w.surveyAsOwner(ctx)
	if err != nil {
		return err
	}
	// A listing is no snapshot: it can miss both a successor's claim and that of the next,
	// who deletes it. But claims are deleted oldest first, so this one would be gone too.
	if _, err := w.bucket.Get(ctx, w.key(w.claimName())); errors.Is(err, blob.ErrNotFound) {
		w.claimed = false
		return errRemoved
	} else if err != nil {
		return err
	}
	if !w.whole(listed, newest) {
		w.forgetMissing(listed)
		return errRemoved
	}
	for _, n := range w.unneeded(listed) {
		if err := w.bucket.Delete(ctx, w.key(n)); err != nil {
			// The checkpoint stands, and the next one tries again.
			if ctx.Err() == nil {
				w.logger.Warn("cannot drop old remote checkpoints", "cause", err)
			}
			break
		}
		delete(w.damaged, n)
	}
	return nil
}

// unneeded puts manifests before data, so that no checkpoint is seen half deleted.
func (w *Writer) unneeded(listed listing) []name {
	manifests := listed.all(manifestKind)
	whole := slices.DeleteFunc(slices.Clone(manifests), func(n name) bool { return !w.whole(listed, n) })
	needed := map[name]bool{w.claimName(): true}
	for _, n := range whole[max(0, len(whole)-keptCheckpoints):] {
		needed[n] = true
		for _, extents := range w.read[n].Batches {
			for _, e := range extents {
				needed[e.Object] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Concat(listed.all(claimKind), manifests, listed.all(dataKind)), func(n name) bool { return needed[n] })
}
