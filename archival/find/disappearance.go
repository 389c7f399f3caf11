package find

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A Disappearance says between which runs the application deleted a node.
type Disappearance struct {
	LastSeenBy format.RunID `json:"last_seen_by"`
	MissedBy   format.RunID `json:"missed_by"` // the first run that found it gone
	Cause      format.Cause `json:"cause"`
}

// disappearanceOf takes a node's newest version, and returns nil unless the application has deleted the node.
func (r *historyReader) disappearanceOf(ctx context.Context, newest format.Header) (*Disappearance, error) {
	ending := newest.Ending
	if !ending.IsGone() {
		return nil, nil
	}
	if r.reports == nil {
		var err error
		r.reports, err = runs.FiledRuns(ctx, r.archive)
		if err != nil {
			return nil, err
		}
	}

	// A run that looked for the node, and gave it no ending, has seen it. One with nothing due skips the context.
	disappearance := &Disappearance{LastSeenBy: newest.Run, MissedBy: ending.Run, Cause: ending.Cause}
	for _, report := range slices.Backward(r.reports) {
		lookedForIt := report.WholeContext || (report.Copied && newest.IsDue())
		if lookedForIt && report.Run < ending.Run {
			disappearance.LastSeenBy = max(newest.Run, report.Run)
			break
		}
	}
	return disappearance, nil
}
