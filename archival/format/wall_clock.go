package format

import (
	"time"

	"github.com/coldgraph/coldgraph/config/when"
)

// A WallOffset is set for a time that the source holds without a zone, such as a date. It has the offset from UTC at
// which that was read, so that the time keeps its calendar day when the configured zone changes.
type WallOffset struct {
	IsSet   bool
	Seconds int32
}

// WallOffsetAt is the WallOffset of a time that was read in zone.
func WallOffsetAt(at time.Time, zone *time.Location) WallOffset {
	_, seconds := at.In(zone).Zone()
	return WallOffset{IsSet: true, Seconds: int32(seconds)}
}

// TimeIn returns the version's time as it reads in zone. Only a time without a zone of its own depends on that.
func (h Header) TimeIn(zone *time.Location) time.Time {
	if !h.WallOffset.IsSet || h.WallOffset == WallOffsetAt(h.Time, zone) {
		return h.Time
	}
	return when.AtWallClock(h.wallClock(), zone)
}

// HasTimeOf reports whether two versions hold the same time, whichever zones they were read in.
func (h Header) HasTimeOf(other Header) bool {
	if h.WallOffset.IsSet && other.WallOffset.IsSet {
		return h.wallClock().Equal(other.wallClock())
	}
	return h.Time.Equal(other.Time)
}

func (h Header) wallClock() time.Time {
	return h.Time.Add(time.Duration(h.WallOffset.Seconds) * time.Second)
}
