package purge

import (
	"slices"

	"github.com/coldgraph/coldgraph/archival/runs"
)

// maxPostponed bounds the list of postponed ids in the control record.
const maxPostponed = 20_000

// A chunkOutcome is what a chunk has not deleted. It is saved together with the cursor, so a chunk that is repeated
// after a kill is counted once. Deletions are counted apart, with their receipts.
type chunkOutcome struct {
	tally     runs.Tally
	postponed []int64
	// denseNodeKeptFor is set if a dense node was counted as kept, and its dependents are still to be counted.
	denseNodeKeptFor runs.Reason
}

func newChunkOutcome() chunkOutcome { return chunkOutcome{tally: runs.NewTally()} }

// notDeleted counts what was kept, found gone or postponed.
func (o *chunkOutcome) notDeleted() int64 { return o.tally.Seen() + int64(len(o.postponed)) }

// addTo ends the chunk in the run's state.
func (o *chunkOutcome) addTo(state *runs.ArchiveState) {
	state.Report.Add(&o.tally)
	state.Revisit = append(state.Revisit, o.postponed...)
	state.Proven = nil
	state.PartlyDeleted = nil
}

// keepOrPostpone counts a group as kept in the source, its dependents too. If the reason is temporary, it postpones
// the group to the end of the stage instead.
func (p *Purger) keepOrPostpone(g *group, reason runs.Reason, detail string) {
	if slices.Contains(p.postponable, reason) && p.hasRoomToPostpone() {
		p.outcome.postponed = append(p.outcome.postponed, g.candidate.id())
		return
	}
	if g.candidate.partial { // The group has only some of the dependents.
		p.outcome.denseNodeKeptFor = reason
	} else {
		for _, dependent := range g.dependents() {
			p.outcome.tally.CountKept(dependent.IndexKey(), dependent.ID, reason, detail)
		}
	}
	p.outcome.tally.CountKept(g.candidate.indexKey(), g.candidate.id(), reason, detail)
}

func (p *Purger) hasRoomToPostpone() bool {
	return len(p.state().Revisit)+len(p.outcome.postponed) < maxPostponed
}

// keepCandidate is keepOrPostpone for a candidate whose group was never formed.
func (p *Purger) keepCandidate(c *candidate, reason runs.Reason) {
	p.keepOrPostpone(&group{candidate: c}, reason, "")
}
