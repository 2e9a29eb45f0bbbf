package row

import "errors"

// ErrGrowth is the error of a text that passes GrowthLimit.
var ErrGrowth = errors.New("with its exponents written out, the value is more than 4 MiB larger than 8 times its text")

// GrowthLimit is the most bytes that a text of this size may be read into. Only exponents
// reach it: 1e131071 takes 54 KB as a numeric, so a message of them would take gigabytes.
func GrowthLimit(text int) int { return 8*text + 4<<20 }
