package runs

import (
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A Checkpoint differs from an earlier one if the archive run has made headway in between.
type Checkpoint struct {
	stage          Stage
	cursor, proven neo4jdb.Cursor
	committed      format.Marker
	toRevisit      int
	reviewed       int64
	contextSets    int
}

// Checkpoint says how far the unfinished archive run has come. It is zero if there is none.
func (c *Control) Checkpoint() Checkpoint {
	state := c.Archiving
	if state == nil {
		return Checkpoint{}
	}
	checkpoint := Checkpoint{
		stage:       state.Stage,
		cursor:      state.Cursor(),
		committed:   c.Marker,
		toRevisit:   len(state.Revisit),
		reviewed:    state.Report.Reviewed,
		contextSets: state.Context.Done.Len(),
	}
	if state.Proven != nil {
		checkpoint.proven = *state.Proven
	}
	return checkpoint
}
