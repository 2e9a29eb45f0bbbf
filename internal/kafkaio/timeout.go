package kafkaio

import (
	"fmt"
	"math"
	"time"
)

// timeout chooses the transaction timeout. It doubles after each expiry, and finds
// the broker's maximum by being refused, since reading that takes cluster rights.
type timeout struct {
	granted time.Duration // 0 before the first claim
	wanted  time.Duration
	// expiries counts the transactions that timed out since the last commit, or since
	// the timeout last grew.
	expiries int
}

func (t *timeout) expire() {
	t.wanted = min(2*t.granted, math.MaxInt32*time.Millisecond)
	t.expiries++
}

func (t *timeout) grant() {
	if t.wanted > t.granted {
		t.granted, t.expiries = t.wanted, 0
	}
}

// lower asks for less after a refusal, and reports whether there is less to ask for.
func (t *timeout) lower() bool {
	if t.wanted <= t.granted { // the maximum itself was lowered
		t.granted = 0
	}
	if t.wanted = (t.granted + t.wanted) / 2; t.wanted < t.granted+t.granted/32 {
		t.wanted = t.granted
	}
	return t.wanted >= time.Millisecond
}

// check fails once trying again is pointless. One expiry may have been an outage.
func (t *timeout) check() error {
	if t.expiries > 1 && t.wanted == t.granted {
		return fmt.Errorf("transactions keep outlasting %v, and the broker allows no more: raise its transaction.max.timeout.ms", t.granted)
	}
	return nil
}
