package main

import (
	"math"
	"strings"
	"testing"
)

func runsOf(stage, system, variant string, rates ...float64) []measurement {
	var runs []measurement
	for _, rate := range rates {
		runs = append(runs, measurement{Workload: "w", Stage: stage, System: system, Variant: variant, EventsPerCPUSecond: rate, PeakRSSBytes: 1 << 20})
	}
	return runs
}

func TestTableComparesMediansWithThePeersBestVariant(t *testing.T) {
	all := runsOf(liveStage, "viewd", "", 900, 600, 100)
	all = append(all, runsOf(liveStage, "peer", "slow", 50, 500, 60)...)
	all = append(all, runsOf(liveStage, "peer", "fast", 100, 200)...)
	late := runsOf(liveStage, "other", "", 10)
	late[0].FellBehind = true
	var out strings.Builder
	if err := writeTable(&out, append(all, late...)); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(out.String(), "\n")
	for i, want := range []string{
		"w live viewd 3 600 100 900 0.0 1 0 - -",
		"w live peer/slow 3 60 50 500 0.0 1 0 - -",
		"w live peer/fast 2 150 100 200 0.0 1 0 - 4.00x",
		"w live other 1 10 10 10 0.0 1 0 - 60.00x (fell behind)",
		"",
		"against stage workloads events/CPU-s, geometric mean least peak RSS, geometric mean most",
		"peer live 1 4.00x 4.00x 1.00x 1.00x",
	} {
		if got := strings.Join(strings.Fields(lines[i+1]), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAVariantIsDroppedOnlyIfFarBehindInEveryStage(t *testing.T) {
	for _, c := range []struct {
		backfill, live float64
		want           bool
	}{{50, 50, true}, {50, 90, false}, {200, 50, false}} {
		all := append(runsOf(backfillStage, "peer", "a", 100), runsOf(liveStage, "peer", "a", 100)...)
		all = append(all, runsOf(backfillStage, "peer", "b", c.backfill)...)
		all = append(all, runsOf(liveStage, "peer", "b", c.live)...)
		if got := outclassed(all, "peer", "b"); got != c.want || outclassed(all, "peer", "a") {
			t.Errorf("%+v: b outclassed is %v, a outclassed is %v", c, got, outclassed(all, "peer", "a"))
		}
	}
}

func TestGeometricMean(t *testing.T) {
	if got := geometricMean([]float64{1, 4, 16}); math.Abs(got-4) > 1e-9 {
		t.Errorf("got %v, want 4", got)
	}
}
