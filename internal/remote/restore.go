package remote

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"viewd/state"
)

// Progress is told how many bytes of a checkpoint's missing batches have come: first none,
// and then each time more. It starts again if the restore turns to another checkpoint.
type Progress func(done, total int64)

// Restore brings a store up to the newest whole checkpoint that is not after the epoch
// committed, fetching only the batches that it lacks. It reports whether the store changed.
// An error says nothing about what the archive has, and leaves the store's checkpoint as it was.
//
// It writes nothing to the bucket, so any process may call it at any time.
func (a *Archive) Restore(ctx context.Context, store *state.Store, committed uint64, progress Progress) (bool, error) {
	var have uint64
	if local, found := store.Position(); found && local.Lineage == a.lineage && local.Commit <= committed {
		have = local.Commit
	}
	// What was fetched for one checkpoint is kept for the next, so a restore outruns a writer that drops them.
	into := store.Import()
	tried := map[name]bool{}
	for {
		listed, err := a.steadySurvey(ctx)
		if err != nil {
			return false, err
		}
		n, found := a.choose(listed, tried, have, committed)
		if !found {
			return false, nil
		}
		tried[n] = true
		switch err = a.fetch(ctx, into, a.read[n], progress); {
		case err == nil:
			err = into.Commit(a.read[n].Checkpoint)
			return err == nil, err
		case !isLost(err) && !errors.Is(err, state.ErrMismatch):
			return false, err
		}
		a.logger.Warn("passing over a remote checkpoint that is damaged or was dropped", "checkpoint", a.key(n), "cause", err)
	}
}

// steadySurvey lists until the newest manifest can be believed. While a writer is at work
// a listing may miss it, or show one that is gone before it is read, and leave a zombie's on top.
func (a *Archive) steadySurvey(ctx context.Context) (listing, error) {
	var before []name
	for first := true; ; first = false {
		listed, err := a.survey(ctx)
		if err != nil {
			return nil, err
		}
		now := listed.all(manifestKind)
		// Agreement alone could be waited for as long as a fast writer runs.
		overtaken := a.read[last(before)] != nil && a.read[last(now)] != nil && last(now).compare(last(before)) > 0
		if overtaken || !first && slices.Equal(before, now) {
			return listed, nil
		}
		before = now
	}
}

// last is the zero name if there is none.
func last(names []name) name {
	if len(names) == 0 {
		return name{}
	}
	return names[len(names)-1]
}

// choose does not ask whether a checkpoint is whole: the store may have what is missing.
func (a *Archive) choose(listed listing, tried map[name]bool, after, upTo uint64) (name, bool) {
	for _, n := range slices.Backward(listed.all(manifestKind)) {
		if m := a.read[n]; m != nil && !tried[n] && m.Checkpoint.Commit > after && m.Checkpoint.Commit <= upTo {
			return n, true
		}
	}
	return name{}, false
}

func (a *Archive) fetch(ctx context.Context, into *state.Import, m *manifest, progress Progress) error {
	lacking := slices.DeleteFunc(slices.Collect(maps.Keys(m.Batches)), into.Has)
	slices.SortFunc(lacking, func(x, y state.Digest) int {
		first, second := m.Batches[x][0], m.Batches[y][0]
		return cmp.Or(first.Object.compare(second.Object), cmp.Compare(first.Offset, second.Offset))
	})
	var done, total int64
	for _, batch := range lacking {
		for _, e := range m.Batches[batch] {
			total += int64(e.Size)
		}
	}
	progress(0, total)
	from := unpacker{Archive: a, fetched: func(bytes int) {
		done += int64(bytes)
		progress(done, total)
	}}
	for _, batch := range lacking {
		err := into.Add(batch, from.parts(ctx, m.Batches[batch]))
		if errors.Is(err, state.ErrMismatch) {
			for _, e := range m.Batches[batch] {
				a.condemn(e.Object, err)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
