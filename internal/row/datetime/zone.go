package datetime

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones must not depend on what the host has installed
)

// abbreviations are the common ones of PostgreSQL's default set that have always
// meant one offset, here in minutes east.
var abbreviations = [...]struct {
	name    string
	minutes int64
}{
	{"z", 0}, {"utc", 0}, {"gmt", 0}, {"ut", 0}, {"uct", 0}, {"zulu", 0}, {"wet", 0}, {"bst", 60},
	{"cet", 60}, {"cest", 120}, {"eet", 120}, {"eest", 180}, {"sast", 120}, {"hkt", 480}, {"jst", 540},
	{"kst", 540}, {"awst", 480}, {"acst", 570}, {"aest", 600}, {"aedt", 660}, {"nzst", 720}, {"nzdt", 780},
	{"ast", -240}, {"adt", -180}, {"est", -300}, {"edt", -240}, {"cst", -360}, {"cdt", -300},
	{"mst", -420}, {"mdt", -360}, {"pst", -480}, {"pdt", -420}, {"akst", -540}, {"akdt", -480}, {"hst", -600},
}

func isZoneByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c != 0 && strings.IndexByte("/_+-.:", c) >= 0
}

func (l *literal) readZone() fault {
	if c := l.peek(); c == '+' || c == '-' {
		return l.readOffset()
	}
	if !isLetter(l.peek()) {
		return none
	}
	l.zoneAt = l.at
	name := l.span(isZoneByte)
	l.zoneEnd = l.at
	if bytes.IndexByte(name, '/') >= 0 {
		if l.zone = loadZone(name); l.zone == nil {
			return badZone
		}
		return none
	}
	for _, known := range &abbreviations {
		if len(name) == len(known.name) && strings.EqualFold(string(name), known.name) {
			l.offset = known.minutes * Minute
			return none
		}
	}
	return badSyntax
}

func (l *literal) readOffset() fault {
	west := l.peek() == '-'
	l.at++
	hour, digits := l.number()
	var minute, second int
	if digits > 0 && l.take(':') {
		if minute, digits = l.number(); digits > 0 && l.take(':') {
			second, digits = l.number()
		}
	} else if digits > 2 {
		hour, minute = hour/100, hour%100
	}
	switch {
	case digits == 0:
		return badSyntax
	case hour > 15 || minute > 59 || second > 59:
		return badOffset
	}
	l.offset = int64(hour)*Hour + int64(minute)*Minute + int64(second)*Second
	if west {
		l.offset = -l.offset
	}
	return none
}

func unknownZone(name []byte) error {
	return fmt.Errorf(`time zone "%s" not recognized`, strings.ToLower(string(name)))
}

// loadedZones remembers time.LoadLocation, which reads a file on every call. It
// holds only names that exist, and what it holds for a name never changes.
var loadedZones struct {
	sync.RWMutex
	byName map[string]*time.Location
}

// loadZone gives nil for a name that is not in the time zone database.
func loadZone(name []byte) *time.Location {
	loadedZones.RLock()
	zone := loadedZones.byName[string(name)]
	loadedZones.RUnlock()
	// Dots and doubled slashes would give one zone endless names, and the folders
	// in lower case (posix, right) exist on some hosts only.
	if zone != nil || name[0] > 'Z' || bytes.ContainsAny(name, ".:") || bytes.Contains(name, []byte("//")) {
		return zone
	}
	zone, err := time.LoadLocation(string(name))
	if err != nil {
		return nil
	}
	loadedZones.Lock()
	defer loadedZones.Unlock()
	if loadedZones.byName == nil {
		loadedZones.byName = map[string]*time.Location{}
	}
	loadedZones.byName[string(name)] = zone
	return zone
}

// zoneOffset gives the seconds east of UTC for a wall clock reading, in seconds
// since 1970. As in PostgreSQL, a reading that a change of offset skipped takes
// the old offset, and one that it repeated takes the new.
func zoneOffset(zone *time.Location, wall int64) int64 {
	dayBefore := time.Unix(wall-secondsPerDay, 0).In(zone)
	_, before := dayBefore.Zone()
	_, change := dayBefore.ZoneBounds()
	if change.IsZero() {
		return int64(before)
	}
	if _, after := change.Zone(); wall-int64(after) >= change.Unix() {
		return int64(after)
	}
	return int64(before)
}
