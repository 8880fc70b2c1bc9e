package expression

import (
	"archive/zip"
	_ "embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"
)

// zoneRules is IANA's time zone database, which is in the public domain, as Go packs it.
// time.LoadLocation prefers the host's copy, and two daemons could then disagree.
//
//go:generate cp $GOROOT/lib/time/zoneinfo.zip .
//go:embed zoneinfo.zip
var zoneRules string

// zones holds each *time.Location that has been loaded, by name.
var zones sync.Map

// findZone returns UTC beside an error.
func findZone(name string) (*time.Location, error) {
	if zone, found := zones.Load(name); found {
		return zone.(*time.Location), nil
	}
	name = strings.Clone(name)
	zone, err := loadZone(name)
	if err != nil {
		return time.UTC, fmt.Errorf("unknown zone %q; name it as in Europe/Berlin or UTC", clip(name))
	}
	zones.Store(name, zone)
	return zone, nil
}

func loadZone(name string) (*time.Location, error) {
	if name == "UTC" {
		return time.UTC, nil
	}
	archive, err := zip.NewReader(strings.NewReader(zoneRules), int64(len(zoneRules)))
	if err != nil {
		return nil, err
	}
	rules, err := fs.ReadFile(archive, name)
	if err != nil {
		return nil, err
	}
	return time.LoadLocationFromTZData(name, rules)
}

// checkingZone returns the signature, refusing at load a constant argument that names no zone.
func (s signature) checkingZone(argument int) signature {
	build := s.build
	s.build = func(at *site) node {
		if name, known := at.arguments[argument].constantText(); known {
			if _, err := findZone(name); err != nil {
				return at.refuse(argument, "", err)
			}
		}
		return build(at)
	}
	return s
}

// clockOf returns the time at which UTC shows the day and clock that t does.
func clockOf(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// pastGap takes what Go made of a clock in a zone. If the zone skipped that clock, Go moves
// it forward east of UTC but back west of it, which can be the day before. This moves it forward.
func pastGap(t, clock time.Time) time.Time { return t.Add(max(clock.Sub(clockOf(t)), 0)) }
