// Package scan walks over the source in windows of node ids. Relationships are found through their start nodes. A
// window needs no index and has no ties, so a neo4jdb.Cursor is all that a run needs in order to resume.
package scan

import (
	"context"
	"sync/atomic"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

const (
	// maxGrowth bounds how much larger a window is than the one before.
	maxGrowth = 4
	// maxWidening bounds how much larger than a batch a window grows where little is due.
	maxWidening = 64
)

// Windows cuts a scan into windows that should each hold about one batch of the entities that are wanted. Adapt may be
// called at any time, and the other methods from one goroutine at a time.
type Windows struct {
	cutter    neo4jdb.Cutter
	limit     int64
	batchSize int64
	size      atomic.Int64
}

// Nodes covers the nodes from a cursor on, whose ids are below limit.
func Nodes(from neo4jdb.Cursor, limit int64, batchSize int) *Windows {
	return newWindows(neo4jdb.NodeWindows(from, limit), limit, batchSize)
}

// Relationships covers the relationships from a cursor on, whose start nodes exist by now. That includes nodes which
// are newer than a run, since those can be attached to its due nodes.
func Relationships(
	ctx context.Context, source *neo4jdb.Database, from neo4jdb.Cursor, batchSize int,
) (*Windows, error) {
	limit, err := source.NodeIDLimit(ctx)
	if err != nil {
		return nil, err
	}
	return newWindows(source.RelationshipWindows(from, limit), limit, batchSize), nil
}

func newWindows(cutter neo4jdb.Cutter, limit int64, batchSize int) *Windows {
	w := &Windows{cutter: cutter, limit: limit, batchSize: int64(batchSize)}
	w.size.Store(w.batchSize)
	return w
}

// Limit is the node id at which the scan ends.
func (w *Windows) Limit() int64 { return w.limit }

// Done reports whether no window is left.
func (w *Windows) Done() bool { return w.cutter.Done() }

// Next returns the next window. It must not be called once Done reports true.
func (w *Windows) Next(ctx context.Context) (neo4jdb.Window, error) {
	return w.cutter.Next(ctx, w.size.Load())
}

// Adapt sets the size of later windows by the number of wanted entities that this one held.
func (w *Windows) Adapt(window neo4jdb.Window, entities int64) {
	if window.Size == 0 {
		return // It says nothing about the share that is wanted.
	}
	sizeForOneBatch := window.Size * w.batchSize / max(entities, 1)
	largest := min(maxGrowth*w.size.Load(), maxWidening*w.batchSize)
	w.size.Store(max(w.batchSize, min(sizeForOneBatch, largest)))
}
