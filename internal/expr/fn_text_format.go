package expr

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"viewd/internal/row"
)

var (
	errFormatUnterminated = errors.New("unterminated format() type specifier")
	errFormatNumber       = errors.New("number is out of range")
	errFormatArgumentZero = errors.New("format specifies argument 0, but arguments are numbered from 1")
	errFormatWidthDollar  = errors.New(`width argument position must be ended by "$"`)
	errFormatArguments    = errors.New("too few arguments for format()")
	errFormatNullName     = errors.New("null values cannot be formatted as an SQL identifier")
)

func formatSignatures() []signature {
	const doc = "Puts the arguments in place of `%s`, of `%I` as names and of `%L` as literals. Takes positions and widths, as in `%2$-10s`."
	return []signature{
		{name: "format", params: kinds{row.Text}, result: row.Text, fails: formatMayFail, impl: lenient(formatText), doc: doc},
		{name: "format", params: kinds{row.Text, anyKind}, variadic: true, result: row.Text, fails: formatMayFail, impl: lenient(formatText), doc: doc},
	}
}

// formatMayFail clears a constant template that has only %%, and a %s or %L for no more than each argument.
func formatMayFail(args []*Expr) bool {
	template := bytes.ReplaceAll(args[0].Value, []byte("%%"), nil)
	simple := bytes.Count(template, []byte("%s")) + bytes.Count(template, []byte("%L"))
	return args[0].Op != OpConst || simple != bytes.Count(template, []byte("%")) || simple >= len(args)
}

// formatter works through one template. After an error it finds the template at its end.
type formatter struct {
	rest  []byte
	args  []row.Datum
	kinds kinds
	next  int64 // the argument that follows the last one used
	err   error
}

func formatText(call *Expr) variadicFunc {
	argKinds := kindsOf(call.Args)
	value, quoted := []byte{}, []byte{}
	return func(s *scratch, args []row.Datum) (row.Datum, error) {
		if args[0] == nil {
			return nil, nil
		}
		f, out := formatter{rest: args[0], args: args, kinds: argKinds, next: 1}, s.arena
		for len(f.rest) > 0 {
			if c := f.take(); c != '%' || f.skip('%') {
				out = append(out, c)
				continue
			}
			position, width, verb := f.specifier()
			d, kind := f.argument(position)
			if d != nil {
				value = row.AppendOutput(value[:0], kind, d)
				d = value
			}
			quoted = f.quote(quoted[:0], verb, d)
			padding := max(max(width, -width)-characterCount(quoted), 0)
			// Only a width, or going back to an argument, can make the result far larger than the arguments.
			if (position != 0 || padding > 0) && len(out)-len(s.arena)+len(quoted)+int(padding) > maxResultSize {
				f.fail(errResultTooLarge)
			} else if f.err == nil {
				out = appendPadded(out, quoted, padding, width < 0)
			}
		}
		return s.keep(out), f.err
	}
}

func appendPadded(dst, text []byte, padding int64, leftAligned bool) []byte {
	if leftAligned {
		return appendRepeated(append(dst, text...), []byte{' '}, padding)
	}
	return append(appendRepeated(dst, []byte{' '}, padding), text...)
}

func (f *formatter) fail(err error) {
	if f.rest = nil; f.err == nil {
		f.err = err
	}
}

func (f *formatter) take() byte {
	c := f.rest[0]
	f.rest = f.rest[1:]
	return c
}

func (f *formatter) skip(c byte) bool {
	found := len(f.rest) > 0 && f.rest[0] == c
	if found {
		f.take()
	}
	return found
}

// number reads digits, after which the specifier must go on.
func (f *formatter) number() (n int64, found bool) {
	for ; len(f.rest) > 0 && f.rest[0]-'0' <= 9; found = true {
		if n = 10*n + int64(f.take()-'0'); n > math.MaxInt32 {
			f.fail(errFormatNumber)
		}
	}
	if len(f.rest) == 0 {
		f.fail(errFormatUnterminated)
	}
	return n, found
}

// position reads a number and a dollar sign, and gives 0 if they are not there.
func (f *formatter) position() int64 {
	start := f.rest
	n, found := f.number()
	switch {
	case f.err != nil:
	case !found || !f.skip('$'):
		f.rest = start
		return 0
	case n == 0:
		f.fail(errFormatArgumentZero)
	}
	return n
}

// specifier reads what follows a percent sign. A negative width aligns to the left.
func (f *formatter) specifier() (position, width int64, verb byte) {
	position = f.position()
	leftAligned, widthPosition := false, int64(-1)
	for f.skip('-') {
		leftAligned = true
	}
	if !f.skip('*') {
		width, _ = f.number()
	} else if widthPosition = f.position(); widthPosition == 0 {
		if _, found := f.number(); found {
			f.fail(errFormatWidthDollar)
		}
	}
	if verb = f.verb(); widthPosition >= 0 {
		width = f.width(widthPosition)
	}
	if leftAligned {
		width = min(width, -width)
	}
	return position, width, verb
}

func (f *formatter) verb() byte {
	switch character, _ := cutCharacters(f.rest, 1); string(character) {
	case "s", "I", "L":
		return f.take()
	case "":
		f.fail(errFormatUnterminated)
	default:
		f.fail(fmt.Errorf(`unrecognized format() type specifier "%s"`, character))
	}
	return 's'
}

// argument gives the one at a position, or for 0 the next.
func (f *formatter) argument(position int64) (row.Datum, row.Kind) {
	if position == 0 {
		position = f.next
	}
	if f.next = position + 1; position >= int64(len(f.args)) {
		f.fail(errFormatArguments)
		return nil, row.Unknown
	}
	return f.args[position], f.kinds[position]
}

func (f *formatter) width(position int64) int64 {
	d, kind := f.argument(position)
	if d == nil {
		return 0
	}
	if kind != row.Int2 && kind != row.Int4 {
		var err error
		if d, err = row.Parse(nil, typeOf(row.Int4), row.AppendOutput(nil, kind, d)); err != nil {
			f.fail(err)
			return 0
		}
	}
	if row.Int(d) == math.MinInt32 {
		f.fail(errFormatNumber)
	}
	return row.Int(d)
}

func (f *formatter) quote(dst []byte, verb byte, text []byte) []byte {
	switch {
	case verb == 's':
		return append(dst, text...)
	case verb == 'L':
		return appendLiteral(dst, text)
	case text == nil:
		f.fail(errFormatNullName)
	}
	return appendIdentifier(dst, text)
}
