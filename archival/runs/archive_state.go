package runs

import (
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A Stage is a part of an archive run. Most are one scan over the source.
type Stage string

// The stages, in their order. Their texts are stored, and shown as progress.
const (
	StageCopyNodes Stage = "copying nodes"
	// Each round of the context has a stage for its nodes, and one of the two for relationships.
	StageCopyContextNodes         Stage = "copying context nodes"
	StageCopyRelationships        Stage = "copying relationships"
	StageCopyContextRelationships Stage = "copying context relationships"
	StageNoteDeletions            Stage = "noting deletions"
	StageCheckCopy                Stage = "checking the copy"
	StagePurgeNodes               Stage = "deleting nodes"
	StagePurgeRelationships       Stage = "deleting relationships"
	StageNoteLateDeletions        Stage = "noting late deletions"
	// StageRemoveHidden is the only stage of a run that just finishes an earlier purge. Other runs show it as progress.
	StageRemoveHidden Stage = "removing hidden nodes"
	StageFileReport   Stage = "writing the receipt"
)

// Copies reports whether the stage is one of the scans that copy.
func (s Stage) Copies() bool {
	return s == StageCopyNodes || s == StageCopyContextNodes ||
		s == StageCopyRelationships || s == StageCopyContextRelationships
}

// Purges reports whether the stage deletes what is due.
func (s Stage) Purges() bool { return s == StagePurgeNodes || s == StagePurgeRelationships }

// An ArchiveState is all that an archive run needs in order to resume.
type ArchiveState struct {
	Report  Report      `json:"report"`
	Request string      `json:"request"` // a hash of what was asked for; another request is another run
	Cutoffs []time.Time `json:"cutoffs"` // for each rule

	Stage Stage `json:"stage"`
	// NodeCursor and RelationshipCursor are the two parts of Cursor.
	NodeCursor         int64 `json:"cursor"`
	RelationshipCursor int64 `json:"relationship_cursor,omitempty"`
	// NodeLimit is above the id of every node that the run may find due.
	NodeLimit int64 `json:"node_limit"`
	// Context is the round at hand. DueRelationshipsCopied says that its scan of the relationships is for it alone.
	Context                neo4jdb.ContextRound `json:"context,omitzero"`
	DueRelationshipsCopied bool                 `json:"due_relationships_copied,omitempty"`
	// Documents is how many the archive held when the copy began, to notice if some go missing under it.
	Documents int64 `json:"documents"`

	// NodeBudget and RelationshipBudget are the counts of deleted entities at which the percentage guard stops the
	// purge. The latter is zero until its stage begins. Percent is the limit from which they come: the strictest that
	// the run has been given.
	NodeBudget         int64   `json:"node_budget"`
	RelationshipBudget int64   `json:"link_budget"`
	Percent            float64 `json:"percent,omitempty"`

	// Batch numbers the transaction that was opened last. Open describes it until its outcome is recorded.
	Batch int64      `json:"batch"`
	Open  *OpenBatch `json:"open,omitempty"`
	// Proven is how far the relationships of a dense node have been proven, before it loses any.
	Proven *neo4jdb.Cursor `json:"proven,omitempty"`
	// PartlyDeleted is the dense node at hand, once it has lost some of its relationships.
	PartlyDeleted *int64 `json:"stripping,omitempty"`
	// Revisit lists the ids that the stage has passed and not counted: those that were postponed, and those put back.
	Revisit []int64 `json:"revisit,omitempty"`
}

// Enter begins the next stage.
func (s *ArchiveState) Enter(next Stage) {
	s.Stage = next
	s.SetCursor(neo4jdb.Cursor{})
	s.Revisit = nil
}

// Cursor is how far the stage has come. All that lies before it is done with, and counted.
func (s ArchiveState) Cursor() neo4jdb.Cursor {
	return neo4jdb.Cursor{Node: s.NodeCursor, Relationship: s.RelationshipCursor}
}

// SetCursor moves the cursor.
func (s *ArchiveState) SetCursor(cursor neo4jdb.Cursor) {
	s.NodeCursor = cursor.Node
	s.RelationshipCursor = cursor.Relationship
}

// Position names the batch that was opened last. Only Run and Batch of the result are set.
func (s ArchiveState) Position() format.Marker {
	return format.Marker{Run: s.Report.Run, Batch: s.Batch}
}

// An OpenBatch says what a transaction of a purge may do. It is saved before the transaction begins, and settled after.
type OpenBatch struct {
	// ByIndex lists what it may delete, by label or type.
	ByIndex []IndexRefs `json:"lots"`
	// DenseNode is the node that loses some of its relationships, and stays for a later batch.
	DenseNode *int64 `json:"hub,omitempty"`
	// Owners maps the id of each dependent to that of its owner.
	Owners map[int64]int64 `json:"owners,omitempty"`
	// KeyTaken names a hidden node that is purged again, in a changed version. AlreadyCounted says that this run has
	// counted its first version as deleted.
	KeyTaken       *Problem `json:"key_taken,omitempty"`
	AlreadyCounted bool     `json:"relisted,omitempty"`
	// PutBack is set, and nothing else, if the transaction puts entities back.
	PutBack *PutBackBatch `json:"return,omitempty"`
}

// Size counts what the batch may delete.
func (b *OpenBatch) Size() (size EntityCounts) {
	for _, group := range b.ByIndex {
		size.Add(group.IndexKey.Kind, int64(len(group.Refs)))
	}
	return size
}

// IndexRefs are the versions of one label or type that a receipt may come to list.
type IndexRefs struct {
	IndexKey format.IndexKey `json:"shelf"`
	Refs     []format.Ref    `json:"refs"`
	// Ends has the ids of the two nodes of each relationship, in the order of Refs.
	Ends [][2]int64 `json:"ends,omitempty"`
}

// A PutBackBatch says what a transaction of a purge puts back, and what follows from that if it is committed.
type PutBackBatch struct {
	Placements []*Placement `json:"deliveries"`
	// Tally takes back the deletions that the run has counted.
	Tally Tally `json:"tally"`
	// Detached lists the nodes, which count as such until all of their relationships have followed.
	Detached map[int64]format.RunID `json:"detached"`
	// Revisit lists those of them that are no dependents.
	Revisit []int64 `json:"heads"`
}

// A Placement is archived entities that one transaction puts into the source, all nodes or all relationships.
type Placement struct {
	Kind format.Kind   `json:"kind"`
	Refs []format.Ref  `json:"refs"`           // each entity's newest version
	IDs  []int64       `json:"ids"`            // the Neo4j id that each gets
	Keys []format.Hash `json:"keys,omitempty"` // of relationships, between their new ends
}
