package rangeread

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/words"
)

// replacedWarnings counts the nodes of the range that it may also hold as another entity. It asks the archive only
// about the labels under which a run has reported such nodes.
func (s *scope) replacedWarnings(ctx context.Context) ([]string, error) {
	reported := map[string][]format.RunID{}
	for _, report := range s.reports {
		for label := range report.Replaced {
			reported[label] = append(reported[label], report.Run)
		}
	}
	var byLabel []string
	for _, label := range slices.Sorted(maps.Keys(reported)) {
		count, err := s.archive.CountReplaced(ctx, s.selection, s.moment.ContextMoment, label, reported[label])
		if err != nil {
			return nil, err
		}
		if count > 0 {
			byLabel = append(byLabel, words.Counted(count, format.LabelName(label)+" node"))
		}
	}
	if len(byLabel) == 0 {
		return nil, nil
	}
	return []string{fmt.Sprintf("the range may hold a node twice: the application either replaced %s, "+
		"or edited all that told them from others; a key under archive.keys settles that from now on",
		strings.Join(byLabel, ", "))}, nil
}

// zoneWarnings tells of the runs of format 1 that wrote near an edge of the range under another time zone. They did not
// store whether a time had a zone of its own, so a date cannot be kept on its day.
func (s *scope) zoneWarnings(zone *time.Location) []string {
	if s.query.All {
		return nil
	}
	var zones []string
	for _, report := range runs.OfFormat1(s.reports) {
		writtenIn, err := time.LoadLocation(report.Basis.Timezone)
		if err != nil || len(report.Basis.Rules) == 0 {
			continue
		}
		mayHaveMoved := func(edge time.Time) bool {
			return format.WallOffsetAt(edge, writtenIn) != format.WallOffsetAt(edge, zone) && wroteNear(report, edge)
		}
		if mayHaveMoved(s.query.From) || mayHaveMoved(s.query.To) {
			zones = append(zones, writtenIn.String())
		}
	}
	if len(zones) == 0 {
		return nil
	}
	slices.Sort(zones)
	return []string{fmt.Sprintf("an earlier coldgraph archived the range under the time zone %s, "+
		"so dates without a zone may have moved into or out of it at its edges; read it with that `timezone` instead",
		words.ShortList(slices.Compact(zones)))}
}

// wroteNear reports whether a run may have written a time that is within a change of zone of an instant.
func wroteNear(report runs.Report, instant time.Time) bool {
	near := archival.Range{From: instant.Add(-archival.MaxZoneShift), To: instant.Add(archival.MaxZoneShift)}
	// Format 1 did not count relationships by their own times.
	hasTypeRule := slices.ContainsFunc(report.Basis.Rules, func(rule runs.RuleBasis) bool { return rule.Type != "" })
	if hasTypeRule && report.DueByType > 0 && near.From.Before(report.Cutoff) {
		return true
	}
	return near.CountWritten(report.Documents) > 0
}
