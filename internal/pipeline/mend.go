package pipeline

import (
	"errors"
	"fmt"
	"log/slog"

	"viewd/internal/statefs"
	"viewd/internal/topic"
	"viewd/state"
)

// maxRereads is how often in a row a topic is read again for the sake of its tombstones.
const maxRereads = 3

// mended is what a process has tried since it was last ready, so that it does not try for ever.
type mended struct {
	expired map[string]int // by topic, the runs that may have missed tombstones
	emptied bool           // the state folder, which was damaged
}

// mend prepares a new start, and reports whether that would either get past the error that
// ended a run, or be able to say what is wrong. It returns the error to give.
func (p *Pipeline) mend(cause error) (again bool, err error) {
	if gone, ok := errors.AsType[*expiredError](cause); ok {
		if p.mended.expired == nil {
			p.mended.expired = map[string]int{}
		}
		if p.mended.expired[gone.topic]++; p.mended.expired[gone.topic] > maxRereads {
			return false, fmt.Errorf("%w; raise its delete.retention.ms above the time that it takes to read it", cause)
		}
		return true, cause
	}
	if errors.Is(cause, state.ErrCorrupt) && p.options.Store != nil && !p.mended.emptied {
		p.mended.emptied = true
		logDamage(p.options.Logger, cause)
		if err := p.options.Store.Reset(); err != nil {
			return false, errors.Join(cause, err)
		}
		return true, cause
	}
	return errors.Is(cause, topic.ErrUnsettled) || errors.Is(cause, topic.ErrOutOfRange) || errors.Is(cause, topic.ErrUnknownTopic) ||
		errors.Is(cause, errTopicsChanged), cause
}

// OpenStore opens a state folder, and empties it first if it is damaged.
func OpenStore(dir string, logger *slog.Logger) (*state.Store, error) {
	return openStoreOn(statefs.Machine(), dir, logger)
}

func openStoreOn(disk statefs.Disk, dir string, logger *slog.Logger) (*state.Store, error) {
	store, err := state.OpenOn(disk, dir, logger)
	if !errors.Is(err, state.ErrCorrupt) {
		return store, err
	}
	logDamage(logger, err)
	if err := state.RemoveOn(disk, dir); err != nil {
		return nil, err
	}
	return state.OpenOn(disk, dir, logger)
}

func logDamage(logger *slog.Logger, cause error) {
	logger.Error("the state folder is damaged; emptying it, to rebuild the state", "cause", cause)
}
