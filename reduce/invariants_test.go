//go:build invariants

package reduce

import (
	"fmt"
	"strings"
	"testing"

	"viewd/internal/lattice"
)

func TestEvaluatingOutsideTheStepPanics(t *testing.T) {
	defer func() {
		if message := fmt.Sprint(recover()); !strings.Contains(message, "outside") {
			t.Errorf("got %s", message)
		}
	}()
	newDriver(maximum, oneHash, DefaultBudget).retire(lattice.Frontier{at(1)}, update{"k", "v", at(1), 1})
}
