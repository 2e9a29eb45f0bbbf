package source

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	byteSize     = regexp.MustCompile(`^([0-9]{1,20}(?:\.[0-9]{1,20})?) ?(?i:([kmgt]i?)?b?)$`)
)

// Environment looks up a variable, as os.LookupEnv does. If it is nil, none is set.
type Environment func(name string) (value string, ok bool)

// Value is the text given for a setting or an option.
type Value struct {
	Place
	Name string // of the setting
	Text string
}

// Expand replaces each ${NAME} in v. What a variable holds is not expanded again.
func (v Value) Expand(env Environment) (Value, error) {
	var expanded strings.Builder
	for rest := v.Text; ; {
		before, after, found := strings.Cut(rest, "${")
		expanded.WriteString(before)
		if !found {
			v.Text = expanded.String()
			return v, nil
		}
		name, after, closed := strings.Cut(after, "}")
		if !closed || !variableName.MatchString(name) {
			return v, v.Mistakef("%s has a malformed ${...}", v.Name).
				Hintf("write ${NAME}, with letters, digits and underscores in the name")
		}
		value, set := "", false
		if env != nil {
			value, set = env(name)
		}
		if !set {
			return v, v.Mistakef("the environment variable %s is not set", name)
		}
		expanded.WriteString(value)
		rest = after
	}
}

// Invalid says that v is not what its setting takes.
func (v Value) Invalid(wanted string) *Mistake {
	return v.Mistakef("%s must be %s, not %q", v.Name, wanted, v.Text)
}

// Int reads a whole number from low to high.
func (v Value) Int(low, high int) (int, error) {
	n, err := strconv.Atoi(v.Text)
	if err != nil || n < low || n > high {
		return 0, v.Invalid("a whole number from " + strconv.Itoa(low) + " to " + strconv.Itoa(high))
	}
	return n, nil
}

// Duration reads a positive length of time.
func (v Value) Duration() (time.Duration, error) {
	d, err := time.ParseDuration(v.Text)
	if err != nil || d <= 0 {
		return 0, v.Invalid("a positive duration such as 100ms, 10s or 5m")
	}
	return d, nil
}

// Bytes reads a positive size. KiB and Ki are 1024 bytes; kB and k are 1000.
func (v Value) Bytes() (int64, error) {
	invalid := v.Invalid("a positive size such as 512MiB or 2GiB")
	parts := byteSize.FindStringSubmatch(v.Text)
	// A lone "m" is a mebibyte to Java and a thousandth to Kubernetes.
	if parts == nil || strings.HasSuffix(v.Text, "m") {
		return 0, invalid
	}
	size, _ := new(big.Rat).SetString(parts[1])
	if unit := strings.ToLower(parts[2]); unit != "" {
		base := big.NewRat(1000, 1)
		if strings.HasSuffix(unit, "i") {
			base = big.NewRat(1024, 1)
		}
		for range strings.IndexByte("kmgt", unit[0]) + 1 {
			size.Mul(size, base)
		}
	}
	whole := new(big.Int).Quo(size.Num(), size.Denom())
	if !whole.IsInt64() || whole.Sign() == 0 {
		return 0, invalid
	}
	return whole.Int64(), nil
}
