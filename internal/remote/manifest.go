package remote

import (
	"encoding/json"
	"fmt"
	"slices"

	"viewd/state"
)

// manifest is a checkpoint, and where its batches are.
type manifest struct {
	Checkpoint state.Contents `json:"checkpoint"`
	Batches    places         `json:"batches"`
}

// places gives, for each batch, the stretches of data objects that hold it, in order.
type places map[state.Digest][]extent

// extent is a stretch of a data object's payload.
type extent struct {
	Object     name  `json:"object"`
	ObjectSize int64 `json:"object_size"`
	Offset     int   `json:"offset"`
	Size       int   `json:"size"`
}

func parseManifest(key string, payload []byte) (*manifest, error) {
	// The version is read alone first: a later format may differ in everything else.
	var header struct {
		Checkpoint struct{ Version int }
	}
	m := new(manifest)
	err := json.Unmarshal(payload, &header)
	if version := header.Checkpoint.Version; version > state.FormatVersion {
		return nil, fmt.Errorf("%w: the checkpoint in %s has version %d, and this viewd reads version %d", ErrNewer, key, version, state.FormatVersion)
	}
	if err == nil {
		err = json.Unmarshal(payload, m)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %w", key, errDamaged, err)
	}
	if slices.ContainsFunc(m.Checkpoint.Batches(), func(batch state.Digest) bool { return len(m.Batches[batch]) == 0 }) {
		return nil, fmt.Errorf("%s: %w: it does not say where a batch is", key, errDamaged)
	}
	return m, nil
}
