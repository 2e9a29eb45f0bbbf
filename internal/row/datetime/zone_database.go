package datetime

import (
	"archive/zip"
	_ "embed" // for the database
	"io/fs"
	"strings"
	"sync"
	"time"
)

// zoneArchive is IANA's time zone database, which is in the public domain, as Go
// compiles it. time.LoadLocation would prefer the host's copy, and then a view's
// rows could change when its pipeline moved to another machine.
//
//go:generate sh -c "cp \"$(go env GOROOT)/lib/time/zoneinfo.zip\" ."
//go:embed zoneinfo.zip
var zoneArchive string

// zoneLoaders indexes the archive by name in lower case. Each zone is decoded when first used.
var zoneLoaders = sync.OnceValue(func() map[string]func() *time.Location {
	archive := intact(zip.NewReader(strings.NewReader(zoneArchive), int64(len(zoneArchive))))
	loaders := make(map[string]func() *time.Location, len(archive.File))
	for _, file := range archive.File {
		loaders[strings.ToLower(file.Name)] = sync.OnceValue(func() *time.Location {
			return intact(time.LoadLocationFromTZData(file.Name, intact(fs.ReadFile(archive, file.Name))))
		})
	}
	return loaders
})

func intact[T any](v T, err error) T {
	if err != nil {
		panic("the built-in time zone database is damaged: " + err.Error())
	}
	return v
}

// lookUp finds a name, in any case, in a table whose keys are in lower case.
func lookUp[T any](table map[string]T, name []byte) (v T, ok bool) {
	var buffer [48]byte
	folded := buffer[:0]
	for _, c := range name {
		if isLetter(c) {
			c |= 0x20
		}
		folded = append(folded, c)
	}
	v, ok = table[string(folded)]
	return v, ok
}

func namedZone(name []byte) (Zone, bool) {
	load, ok := lookUp(zoneLoaders(), name)
	if !ok {
		return Zone{}, false
	}
	return Zone{location: load()}, true
}
