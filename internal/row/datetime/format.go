package datetime

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Format is a template of to_char, to_date or to_timestamp.
type Format []item

// item is one pattern of a template, or one character of its text.
type item struct {
	pattern string // in upper case; empty for a character
	text    string // as written
	quoted  bool   // a character between double quotes
	compact bool   // by FM: no padding
	ordinal string // TH, th or empty
}

// patterns has each before any that it begins with.
const patterns = "A.D. A.M. AD AM B.C. BC CC DAY DDD DD DY D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH IDDD ID IW IYYY IYY IY I J " +
	"MI MM MONTH MON MS OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y"

// ParseFormat splits a template. What is no pattern is text, so it cannot fail.
func ParseFormat(template string) (f Format) {
	for template != "" {
		var prefix string
		prefix, template = cutAny(template, "FM", "fm", "TM", "tm")
		it := matchPattern(template)
		if it.pattern == "" {
			f, template = f.appendText(template)
			continue
		}
		// TM asks for the locale's names, which are the English ones without padding.
		it.compact = strings.EqualFold(prefix, "FM") || prefix != "" && it.isName()
		if it.ordinal, template = cutAny(template[len(it.text):], "TH", "th", "SP"); it.ordinal == "SP" {
			it.ordinal = ""
		}
		f = append(f, it)
	}
	return f
}

func cutAny(text string, prefixes ...string) (prefix, rest string) {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(text, prefix); ok {
			return prefix, rest
		}
	}
	return "", text
}

func matchPattern(template string) item {
	for pattern := range strings.FieldsSeq(patterns) {
		it := item{pattern: pattern}
		lower := strings.ToLower(pattern)
		if it.text, _ = cutAny(template, pattern, lower); it.text == "" && it.isName() {
			it.text, _ = cutAny(template, pattern[:1]+lower[1:])
		}
		if it.text != "" {
			return it
		}
	}
	return item{}
}

func (it *item) isName() bool { return it.is("MONTH", "MON", "DAY", "DY") }

func (it *item) is(patterns ...string) bool { return slices.Contains(patterns, it.pattern) }

// appendText takes one character, or all of a quoted run.
func (f Format) appendText(template string) (_ Format, rest string) {
	character := func(quoted bool) {
		if _, size := utf8.DecodeRuneInString(template); size > 0 {
			f, template = append(f, item{text: template[:size], quoted: quoted}), template[size:]
		}
	}
	if !strings.HasPrefix(template, `"`) {
		if strings.HasPrefix(template, `\"`) {
			template = template[1:]
		}
		character(false)
		return f, template
	}
	for template = template[1:]; template != "" && template[0] != '"'; character(true) {
		if len(template) > 1 && template[0] == '\\' {
			template = template[1:]
		}
	}
	return f, strings.TrimPrefix(template, `"`)
}
