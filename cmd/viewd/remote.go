package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"viewd/internal/blob"
	"viewd/internal/blob/s3"
	"viewd/internal/remote"
)

const probeTimeout = 3 * time.Second

// openRemote returns a nil bucket if the service has no remote checkpoints.
//
// A process without a checkpoint is most likely new, so if the remote refuses it, it ends
// at once and fences nobody. One that has a checkpoint runs whatever the remote does.
func (s service) openRemote(ctx context.Context) (bucket blob.Bucket, release func(), err error) {
	at, release := s.project.Config.Remote, func() {}
	switch {
	case s.store == nil || at == blob.Location{}:
		return nil, release, nil
	case at.Bucket == "":
		bucket = blob.Folder(at.Folder)
	default:
		server, err := s3.Open(ctx, at)
		if err != nil {
			return nil, nil, fmt.Errorf("cannot use state.remote, %s: %w", at, err)
		}
		bucket, release = server, server.Close
	}
	if _, found := s.store.Position(); found {
		return bucket, release, nil
	}
	probing, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if err := remote.Probe(probing, bucket, s.project.Config.Name); errors.Is(err, blob.ErrRefused) {
		release()
		return nil, nil, fmt.Errorf("cannot use state.remote, %s: %w", at, err)
	} else if err != nil && ctx.Err() == nil {
		s.logger.Warn("cannot reach state.remote", "remote", at.String(), "cause", err)
	}
	return bucket, release, nil
}
