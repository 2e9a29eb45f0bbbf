package main

import (
	"testing"
	"time"
)

func TestCPUIsUserPlusSystemTime(t *testing.T) {
	got, err := parseCPU("7 (a (b) c) S 1 7 7 0 -1 4194304 90 91 92 93 250 31 1000 2000 20 0 9")
	if want := 2810 * time.Millisecond; err != nil || got != want {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	if _, err := parseCPU("7 (a) S 1"); err == nil {
		t.Error("a short line gave no error")
	}
}

func TestNumberAfterTakesOnlyTheWholeLabel(t *testing.T) {
	const metrics = "# TYPE mallocs counter\nmallocs_bytes 1\nmallocs 1.5e+06\n"
	if got, err := numberAfter("mallocs", metrics); err != nil || got != 1_500_000 {
		t.Errorf("got %v, %v; want 1500000", got, err)
	}
	if _, err := numberAfter("frees", metrics); err == nil {
		t.Error("a missing label gave no error")
	}
}
