package runs

import "time"

// A RestoreState is a restore whose report is not filed yet. Its new ids are noted here before each commit, and become
// versions after it. So the archive never names an id that was not committed, which Neo4j may give to a stranger.
type RestoreState struct {
	Report Report               `json:"report"`
	Open   map[int64]*Placement `json:"open,omitempty"` // by batch
}

// ClosePendingRestore is ClosePending for a restore. It also forgets a placement that was not committed.
func (c *Control) ClosePendingRestore(committed bool) {
	if !committed && c.Pending != nil {
		delete(c.Restoring.Open, c.Pending.Batch)
	}
	c.ClosePending(committed)
}

// A RestoreReport says what became of each entity that a restore selected.
type RestoreReport struct {
	Selection      string        `json:"selection"` // in words
	ProtectedUntil time.Time     `json:"held_until,omitzero"`
	Nodes          RestoreCounts `json:"nodes"`
	Relationships  RestoreCounts `json:"relationships"`
	// BroughtAlong counts the restored nodes that were not selected, but are an end of a relationship that was.
	BroughtAlong int64 `json:"brought_along"`
	// Conflicts and Deleted name the first few of each.
	Conflicts []Unrestored `json:"conflicts"`
	Deleted   []Unrestored `json:"deleted_by_application"`
	// Gap is set if the run restored nothing, and settled with the source after the archive came back from a backup.
	Gap *Gap `json:"gap,omitempty"`
}

// NewRestoreReport returns a RestoreReport whose lists are empty, and not nil.
func NewRestoreReport(selection string) *RestoreReport {
	return &RestoreReport{Selection: selection, Conflicts: []Unrestored{}, Deleted: []Unrestored{}}
}

// InConflict counts what could not be restored.
func (r *RestoreReport) InConflict() EntityCounts {
	return EntityCounts{Nodes: r.Nodes.Conflicts, Relationships: r.Relationships.Conflicts}
}

// RestoreCounts say what became of nodes, or of relationships.
type RestoreCounts struct {
	Restored  int64 `json:"restored"`
	Live      int64 `json:"live"` // the database had it already
	Deleted   int64 `json:"deleted_by_application"`
	Conflicts int64 `json:"conflicts"`
}

// An Unrestored names an entity that stays in the archive, and says why.
type Unrestored struct {
	Name   string `json:"name"`
	Reason string `json:"reason,omitempty"`
	Hint   string `json:"hint,omitempty"` // what mends a conflict, in sentences
}
