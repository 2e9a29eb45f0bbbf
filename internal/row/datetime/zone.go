package datetime

import (
	"bytes"
	"fmt"
	"time"
)

// Zone is a fixed offset from UTC, or the history of a place's offsets. The zero Zone is UTC.
type Zone struct {
	location *time.Location // nil for a fixed offset
	only     string         // if set, location holds only while it goes by this abbreviation
	offset   int64          // east of UTC, where location does not hold
}

// ZoneOf finds what AT TIME ZONE means by a name: an abbreviation, a zone of the
// database, or a POSIX offset such as UTC+3, which counts westward.
func ZoneOf(name []byte) (Zone, error) {
	if zone, ok := lookUp(abbreviations(), name); ok {
		return zone, nil
	}
	if zone, ok := namedZone(name); ok {
		return zone, nil
	}
	return posixZone(name)
}

func posixZone(name []byte) (Zone, error) {
	s := scanner{text: name}
	if s.take('<') {
		s.span(func(c byte) bool { return c != 0 && c != '>' })
		s.take('>')
	} else {
		s.span(func(c byte) bool { return c != 0 && !isDigit(c) && c != ',' && c != '+' && c != '-' })
	}
	west := s.take('+') || !s.take('-')
	hour, minute, second, digits := s.offsetFields()
	switch {
	case digits == 0 || hour >= 7*24 || minute > 59 || second > 60 || bytes.HasPrefix(name, []byte(":")):
	case s.done():
		return fixedZone(west, hour, minute, second), nil
	case isLetter(s.peek()) || s.peek() == '<':
		return Zone{}, fmt.Errorf(`time zone "%s" is not supported: name a place, such as Europe/Berlin, for daylight saving`, string(name))
	}
	return Zone{}, unknownZone(string(name))
}

func unknownZone(name string) error { return fmt.Errorf(`time zone "%s" not recognized`, name) }

// offsetFields reads h[:m[:s]], and counts the digits of the last.
func (s *scanner) offsetFields() (hour, minute, second, digits int) {
	if hour, digits = s.number(); digits > 0 && s.take(':') {
		if minute, digits = s.number(); digits > 0 && s.take(':') {
			second, digits = s.number()
		}
	}
	return hour, minute, second, digits
}

func fixedZone(west bool, hour, minute, second int) Zone {
	offset := int64(hour)*Hour + int64(minute)*Minute + int64(second)*Second
	if west {
		offset = -offset
	}
	return Zone{offset: offset}
}

// ISOZoneOf is ZoneOf for make_timestamptz, where a bare offset counts eastward, as in a literal.
func ISOZoneOf(name []byte) (Zone, error) {
	l := literal{scanner: scanner{text: name}}
	if c := l.peek(); isDigit(c) {
		return Zone{}, fmt.Errorf(`invalid input syntax for type numeric time zone: "%s"`, string(name))
	} else if c != '+' && c != '-' {
		return ZoneOf(name)
	}
	switch f := l.readOffset(); {
	case f == badOffset:
		return Zone{}, fmt.Errorf(`numeric time zone "%s" out of range`, string(name))
	case f != none || !l.done():
		return Zone{}, unknownZone(string(name))
	}
	return l.zone, nil
}

// Zone is the zone that lies this far east of UTC, in whole seconds.
func (v Span) Zone() (Zone, error) {
	if v.Months != 0 || v.Days != 0 {
		return Zone{}, fmt.Errorf(`interval time zone "%s" must not include months or days`, AppendSpan(nil, v))
	}
	return Zone{offset: int64(int32(v.Microseconds/Second)) * Second}, nil
}

// offsetAt is the offset at an instant, in seconds since 1970.
func (z Zone) offsetAt(unix int64) int64 {
	if z.location != nil {
		if name, offset := time.Unix(unix, 0).In(z.location).Zone(); z.only == "" || name == z.only {
			return int64(offset) * Second
		}
	}
	return z.offset
}

// offsetFor is the offset of a wall clock's reading. As in PostgreSQL, a reading that
// a change of offset skipped takes the old offset, and one that it repeated takes the new.
func (z Zone) offsetFor(date, clock int64) int64 {
	if z.location == nil {
		return z.offset
	}
	wall := unixSeconds(date, clock)
	dayBefore := time.Unix(wall-secondsPerDay, 0).In(z.location)
	_, offset := dayBefore.Zone()
	if _, change := dayBefore.ZoneBounds(); !change.IsZero() {
		if _, after := change.Zone(); wall-int64(after) >= change.Unix() {
			offset = after
		}
	}
	if z.only != "" {
		return z.offsetAt(wall - int64(offset))
	}
	return int64(offset) * Second
}

func unixSeconds(date, clock int64) int64 { return date*secondsPerDay + clock/Second }

// Local is what the zone's clocks show at a finite instant.
func (z Zone) Local(instant int64) (int64, error) {
	var c checked
	return c.timestamp(c.add(instant, z.offsetAt(unixSeconds(Split(instant)))))
}

// Instant is when the zone's clocks show a finite timestamp.
func (z Zone) Instant(local int64) (int64, error) {
	var c checked
	return c.timestamp(c.subtract(local, z.offsetFor(Split(local))))
}

// Truncate moves a finite instant back to the start of a unit on the zone's clocks.
// Units below a day keep the instant's offset, so a repeated hour stays two hours.
func (z Zone) Truncate(instant int64, unit Unit) (int64, error) {
	var c checked
	z.only = ""
	date, clock := Split(instant)
	days, clock := FloorDiv(clock+z.offsetAt(unixSeconds(date, clock)), Day)
	if unit < Days {
		return c.timestamp(instant - clock%unit.length())
	}
	if date += days; unit > Days {
		date = truncateDate(date, unit)
	}
	return c.timestamp(c.join(date, -z.offsetFor(date, 0)))
}
