package ui

import (
	"net/url"
	"time"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui/chart"
)

// suggestName returns a name for the dates of a request, or "" if they are not complete.
func (s *Site) suggestName(request snapshot.Request) string {
	if request.All {
		return "whole_archive"
	}
	dates, err := snapshot.Request{From: request.From, To: request.To}.Query(s.Zone)
	if err != nil {
		return ""
	}
	return chart.NameOf(dates.From.In(s.Zone), dates.To.In(s.Zone))
}

// createURL leads to the form, filled in with a snapshot's selection. Subjects have none, since no key is stored.
func (s *Site) createURL(snap snapshot.Snapshot) string {
	if len(snap.Subjects) > 0 {
		return ""
	}
	values := url.Values{"label": snap.Labels, "type": snap.Types}
	if snap.From == nil {
		values.Set("all", "true")
	} else {
		values.Set("from", s.typedTime(*snap.From, 0))
		values.Set("to", s.typedTime(*snap.To, -1)) // A day is included to its end.
	}
	if snap.Neighbors {
		values.Set("neighbors", "true")
	}
	if snap.Context == rangeread.Linked {
		values.Set("context", string(rangeread.Linked))
	}
	return s.href("/new?" + values.Encode())
}

// typedTime writes a midnight as a day, which is so many days later, and any other time in full.
func (s *Site) typedTime(t time.Time, daysLater int) string {
	local := t.In(s.Zone)
	year, month, day := local.Date()
	if !local.Equal(time.Date(year, month, day, 0, 0, 0, 0, s.Zone)) {
		return local.Format(time.RFC3339Nano)
	}
	return local.AddDate(0, 0, daysLater).Format(time.DateOnly)
}
