// Package scan walks over the ids of the source in windows. A window needs no index and has no ties, so the cursor of a
// run is one number.
package scan

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

const (
	// maxGrowth bounds how much wider a window is than the one before.
	maxGrowth = 4
	// maxWidening bounds how much wider than a batch a window grows where little is due.
	maxWidening = 64
)

// Windows cuts a range of ids into windows that should each hold about one batch of entities.
type Windows struct {
	next, limit int64
	batchSize   int64
	width       int64
}

// NewWindows covers the ids from from up to, but not including, limit.
func NewWindows(from, limit int64, batchSize int) *Windows {
	return &Windows{next: from, limit: limit, batchSize: int64(batchSize), width: int64(batchSize)}
}

// Next returns the next window, if any is left.
func (w *Windows) Next() (window neo4jdb.Window, ok bool) {
	if w.next >= w.limit {
		return window, false
	}
	window = neo4jdb.Window{From: w.next, To: min(w.next+w.width, w.limit)}
	w.next = window.To
	return window, true
}

// Adapt sets the width of later windows by the number of entities that this one held.
func (w *Windows) Adapt(window neo4jdb.Window, entities int64) {
	widthOfOneBatch := (window.To - window.From) * w.batchSize / max(entities, 1)
	widest := min(maxGrowth*w.width, maxWidening*w.batchSize)
	w.width = max(w.batchSize, min(widthOfOneBatch, widest))
}

// RelationshipLimit returns a number above every relationship id that the session's archive run looks at. It asks the
// source only when the run first needs it, since a run with nothing due never does.
func RelationshipLimit(ctx context.Context, session *runs.Session, source *neo4jdb.Database) (int64, error) {
	if limit := session.ArchiveState().RelationshipLimit; limit != runs.UnknownLimit {
		return limit, nil
	}
	limit, err := source.IDLimit(ctx, format.KindRelationship)
	if err != nil {
		return 0, err
	}
	session.ChangeArchiveState(func(state *runs.ArchiveState) { state.RelationshipLimit = limit })
	return limit, nil
}
