package importer

import (
	"fmt"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// maxProblems is the most problems that a report names.
const maxProblems = 20

// An outcome is what became of some old documents. It enters the report only when the cursor moves past them, so that
// documents that are read twice are counted once.
type outcome struct {
	tally      runs.Tally
	read       int64
	superseded int64 // not written, because the archive has a later state
	problems   []string
	// deferred has the relationships that are not written yet, because the archive lacks one of their ends.
	deferred      []*oldRelationship
	deferredBytes int
}

func newOutcome() *outcome { return &outcome{tally: runs.NewTally()} }

func (o *outcome) add(more *outcome) {
	o.tally.Add(&more.tally)
	o.read += more.read
	o.superseded += more.superseded
	o.problems = appendProblems(o.problems, more.problems...)
	o.deferred = append(o.deferred, more.deferred...)
	o.deferredBytes += more.deferredBytes
}

func (o *outcome) deferRelationship(relationship *oldRelationship) {
	o.deferred = append(o.deferred, relationship)
	o.deferredBytes += relationship.bytes
}

// takeDeferred returns the deferred relationships, and forgets them.
func (o *outcome) takeDeferred() []*oldRelationship {
	deferred := o.deferred
	o.deferred = nil
	o.deferredBytes = 0
	return deferred
}

// countUnreadable counts a document that cannot be parsed. Its label or type is unknown, so the old index stands in.
func (o *outcome) countUnreadable(index oldIndex, origin string, cause error) {
	o.tally.Count(format.IndexKey{Kind: index.kind, Name: index.name}, runs.Counts{Unreadable: 1})
	o.addProblem(origin, cause)
}

// countNotArchivable counts what cannot be stored. A neighbour is only named, since its relationships are counted.
func (o *outcome) countNotArchivable(key format.IndexKey, origin string, cause error) {
	if key.Kind != format.KindContextNode {
		o.tally.Count(key, runs.Counts{NotArchivable: 1})
	}
	o.addProblem(origin, cause)
}

func (o *outcome) addProblem(origin string, cause error) {
	o.problems = appendProblems(o.problems, fmt.Sprintf("%s: %v", origin, cause))
}

// appendProblems appends as many as fit under maxProblems.
func appendProblems(problems []string, more ...string) []string {
	room := maxProblems - len(problems)
	return append(problems, more[:min(len(more), room)]...)
}
