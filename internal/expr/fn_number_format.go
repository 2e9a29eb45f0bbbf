package expr

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"viewd/internal/row"
)

// numberTemplateShape is the part of to_char's language for numbers that viewd has.
var numberTemplateShape = regexp.MustCompile(`^(FM)?([$% ]*)(S?)([90](?:[,G]?[90])*)(?:[.D]([90]+))?(S?)([$% ]*)$`)

// maxNumberTemplate keeps a template's places within those that a numeric can be rounded to.
const maxNumberTemplate = 256

// numberTemplate is a parsed template such as FM9,990.00.
type numberTemplate struct {
	fill                bool // FM: no blanks, and no trailing zeros but the template's
	signFirst, signLast bool
	prefix, suffix      string
	whole, fraction     string // the patterns on each side of the point
	width               int    // the digits of whole
	firstZero           int    // the first of them that is a 0, or else width
}

func parseNumberTemplate(text []byte) (t numberTemplate, err error) {
	if len(text) == 0 {
		return t, nil
	}
	parts := numberTemplateShape.FindStringSubmatch(strings.Map(upperASCII, string(text)))
	if parts != nil {
		t = numberTemplate{
			fill: parts[1] != "", prefix: parts[2], signFirst: parts[3] != "",
			whole: parts[4], fraction: parts[5], signLast: parts[6] != "", suffix: parts[7],
		}
	}
	// PostgreSQL reads a pattern in upper or lower case, but not in both.
	mixed := bytes.HasPrefix(text, []byte("Fm")) || bytes.HasPrefix(text, []byte("fM"))
	if parts == nil || mixed || len(text) > maxNumberTemplate || t.signLast && (t.signFirst || t.fill && t.fraction != "") {
		return t, fmt.Errorf("the number template %.40q is not supported yet: use FM, S, 9, 0, \",\", G, \".\" and D, as in 'FMS9,990.00'", text)
	}
	digits := strings.NewReplacer(",", "", "G", "").Replace(t.whole)
	t.width, t.firstZero = len(digits), strings.IndexByte(digits+"0", '0')
	return t, nil
}

func upperASCII(r rune) rune {
	if r >= 'a' && r <= 'z' {
		return r - 'a' + 'A'
	}
	return r
}

func numberFormatSignatures() (list []signature) {
	for _, k := range (kinds{row.Int4, row.Int8, row.Numeric, row.Float4, row.Float8}) {
		list = append(list, signature{
			name: "to_char", params: kinds{k, row.Text}, result: row.Text, fails: always,
			doc: "The number printed by a template of `9`, `0`, `,`, `G`, `.` and `D`, with `FM` first, `S` first or last, and `$`, `%` or spaces around it.",
			check: func(args []*Expr) (err error) {
				if args[1].Op == OpConst {
					_, err = parseNumberTemplate(args[1].Value)
				}
				return err
			},
			impl: func(call *Expr, args []eval) eval { return strictBinary(numberPrinter(k))(call, args) },
		})
	}
	return list
}

func numberPrinter(k row.Kind) binaryFunc {
	templateOf := rememberLatest(parseNumberTemplate)
	var buffer []byte
	return func(s *scratch, d, template row.Datum) (row.Datum, error) {
		t, err := templateOf(template)
		if err != nil || len(template) == 0 {
			return template, err
		}
		places := len(t.fraction)
		if k == row.Float4 || k == row.Float8 {
			buffer, places = appendFloatPlaces(buffer[:0], k, d, places)
		} else {
			buffer = roundToPlaces(row.AppendText(buffer[:0], k, d), places)
		}
		number, negative := bytes.CutPrefix(buffer, []byte("-"))
		whole, fraction, _ := bytes.Cut(number, []byte("."))
		point := len(fraction) > 0
		if len(whole) > t.width {
			whole, fraction, point = bytes.Repeat([]byte("#"), t.width), bytes.Repeat([]byte("#"), places), t.fraction != ""
		}
		if len(fraction) < len(t.fraction) && (t.signLast || t.suffix != "") {
			return nil, fmt.Errorf("to_char of %.40s, which lacks the template's decimal places, is not supported with text after them", buffer)
		}
		return s.keep(t.append(s.arena, negative, whole, point, fraction)), nil
	}
}

// appendFloatPlaces prints a float with as many of the places as are significant, and says how many those are.
func appendFloatPlaces(dst []byte, k row.Kind, d row.Datum, places int) ([]byte, int) {
	v, significant := row.Float(d), 15
	if k == row.Float4 {
		significant = 6
	}
	if math.IsNaN(v) || math.IsInf(v, 0) {
		dst = row.AppendText(dst, k, d)
		return dst, max(0, min(places, significant-len(bytes.TrimPrefix(dst, []byte("-")))))
	}
	dst = strconv.AppendFloat(dst, math.Abs(v), 'f', 0, 64)
	places = max(0, min(places, significant-len(dst)))
	return strconv.AppendFloat(dst[:0], v, 'f', places, 64), places
}

// roundToPlaces rounds a decimal's text in place, half away from zero. NaN and the infinities stay.
func roundToPlaces(text []byte, places int) []byte {
	if text[len(text)-1] > '9' {
		return text
	}
	point := bytes.IndexByte(text, '.')
	if point < 0 {
		point, text = len(text), append(text, '.')
	}
	end := point + 1 + places
	for len(text) <= end {
		text = append(text, '0')
	}
	carry, first := text[end] >= '5', bytes.IndexByte(text, '-')+1
	text = text[:end]
	for i := end - 1; carry && i >= first; i-- {
		if text[i] == '9' {
			text[i] = '0'
		} else if i != point {
			text[i], carry = text[i]+1, false
		}
	}
	if carry {
		text = append(text, 0)
		copy(text[first+1:], text[first:])
		text[first] = '1'
	}
	if !bytes.ContainsAny(text, "123456789") {
		return append(text[:0], text[first:]...)
	}
	return text
}

// append lays out digits that fit the template.
func (t numberTemplate) append(dst []byte, negative bool, whole []byte, point bool, fraction []byte) []byte {
	if t.fill {
		kept := min(len(fraction), strings.LastIndexByte(t.fraction, '0')+1)
		fraction = fraction[:max(kept, len(bytes.TrimRight(fraction, "0")))]
	}
	if string(whole) == "0" && t.firstZero == t.width && len(fraction) > 0 {
		whole = nil
	}
	before, after := t.signs(negative)
	dst = append(dst, t.prefix...)
	missing := t.width - len(whole)
	start, i := min(missing, t.firstZero), 0
	for _, pattern := range t.whole {
		separator := pattern == ',' || pattern == 'G'
		switch {
		case i < start || i == start && separator:
			if !t.fill {
				dst = append(dst, ' ')
			}
		case separator:
			dst = append(dst, ',')
		default:
			if i == start {
				dst = append(dst, before...)
			}
			if dst = append(dst, '0'); i >= missing {
				dst[len(dst)-1] = whole[i-missing]
			}
		}
		if !separator {
			i++
		}
	}
	if start == t.width {
		dst = append(dst, before...)
	}
	if point {
		dst = append(append(dst, '.'), fraction...)
	}
	return append(append(dst, after...), t.suffix...)
}

// signs gives what stands before the first digit and after the last.
func (t numberTemplate) signs(negative bool) (before, after string) {
	sign := " "
	switch {
	case negative:
		sign = "-"
	case t.signFirst || t.signLast:
		sign = "+"
	case t.fill:
		sign = ""
	}
	if t.signLast {
		return "", sign
	}
	return sign, ""
}
