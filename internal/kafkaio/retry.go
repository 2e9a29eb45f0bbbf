package kafkaio

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"

	"viewd/internal/kafkaio/wire"
)

const (
	shortestPause = time.Millisecond
	longestPause  = time.Second
	// Trouble that passes sooner than this is routine, and is not logged.
	quietPeriod     = 2 * time.Second
	warningInterval = 10 * time.Second
)

// retry calls try until it succeeds, fails for good, or ctx ends.
func (c *cluster) retry(ctx context.Context, doing string, try func() error) error {
	var wait backoff
	for {
		err := try()
		if err == nil {
			c.outage.end(&wait)
			return nil
		}
		if wire.Passing(err) {
			c.outage.report(&wait, doing, err)
			if sleep(ctx, wait.next(err)) == nil {
				continue
			}
			// The cause is not wrapped, so that no caller takes this for a passing error.
			err = fmt.Errorf("%w, while waiting out: %s", ctx.Err(), err.Error())
		}
		return fmt.Errorf("%s: %w", doing, err)
	}
}

// backoff paces the attempts of one operation. The zero value is ready.
type backoff struct {
	since  time.Time // of the first failure
	warned bool
}

// next pauses for a share of the time spent so far, which grows geometrically.
func (b *backoff) next(err error) time.Duration {
	if b.since.IsZero() {
		b.since = time.Now()
	}
	pause := time.Since(b.since)
	if errors.Is(err, kafka.ConcurrentTransactions) {
		pause /= 4 // every commit may meet this while the last one's markers are written
	}
	return min(max(pause, shortestPause), longestPause)
}

// outage logs lasting trouble, at a rate that does not depend on how many wait.
type outage struct {
	logger *slog.Logger

	mu          sync.Mutex
	lastWarning time.Time
}

func (o *outage) report(wait *backoff, doing string, err error) {
	if wait.since.IsZero() || time.Since(wait.since) < quietPeriod {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Since(o.lastWarning) >= warningInterval {
		o.lastWarning, wait.warned = time.Now(), true
		o.logger.Warn("waiting for Kafka", "while", doing, "for", time.Since(wait.since).Round(time.Second), "cause", err)
	}
}

func (o *outage) end(wait *backoff) {
	if wait.warned {
		o.logger.Info("Kafka answers again", "after", time.Since(wait.since).Round(time.Second))
	}
	*wait = backoff{}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// graver chooses which of two errors to act on: one that will not pass, if any.
func graver(a, b error) error {
	if a == nil || b != nil && wire.Passing(a) && !wire.Passing(b) {
		return b
	}
	return a
}

func isAny(err error, codes ...kafka.Error) bool {
	var code kafka.Error
	return errors.As(err, &code) && slices.Contains(codes, code)
}
