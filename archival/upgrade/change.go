package upgrade

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// A plan is what one reading of a window has found.
type plan struct {
	changes []change
	// undecided counts only once no change is left, since the window is read again until then.
	undecided int64
}

// A change parts one entity, or joins some. It is made whole or not at all. Its JSON is stored in the journal.
type change struct {
	Kind  format.Kind `json:"kind"`
	Moves []move      `json:"moves"`
	// Stays says, for the nodes that relationships name, which entities those are to name.
	Stays map[format.Entity][]stay `json:"stays,omitempty"`

	parted, joined, undecided int64
}

// A move gives a version another name or other flags, or makes a copy of it that has those.
type move struct {
	From        format.Ref `json:"from"`
	To          format.Ref `json:"to"`
	WasDue      bool       `json:"was_due,omitempty"`
	TimeChanged bool       `json:"time_changed,omitempty"`
	IsCopy      bool       `json:"copy,omitempty"`
	// Receipts names the batches that list From, and are to list To.
	Receipts []format.Marker `json:"receipts,omitempty"`

	index string // that holds the document
}

func newMove(from *version, to format.Header) move {
	return move{From: from.Ref(), To: to.Ref(), WasDue: to.WasDue, TimeChanged: to.TimeChanged, Receipts: from.purges}
}

func (m move) applyTo(header *format.Header) {
	header.Entity = m.To.Entity
	header.Run = m.To.Run
	header.Revision = m.To.Revision
	header.WasDue = m.WasDue
	header.TimeChanged = m.TimeChanged
}

// entities lists those that the change touches, some of them twice.
func (c *change) entities() (entities []format.Entity) {
	for _, m := range c.Moves {
		entities = append(entities, m.From.Entity, m.To.Entity)
	}
	return entities
}

func sourcesOf(moves []move) []format.Ref {
	refs := make([]format.Ref, len(moves))
	for i, m := range moves {
		refs[i] = m.From
	}
	return refs
}

func movesOf(changes []change) (moves []move) {
	for _, c := range changes {
		moves = append(moves, c.Moves...)
	}
	return moves
}

// dropDamaged counts as undecided the changes that need a damaged document. It gives the other moves their indices.
func (u *upgrader) dropDamaged(ctx context.Context, kind format.Kind, planned *plan) error {
	const atOnce = 20 * lookUpSize
	indices := map[format.Ref]string{}
	for refs := range slices.Chunk(sourcesOf(movesOf(planned.changes)), atOnce) {
		err := u.archive.EachIntactVersion(ctx, kind, refs, func(page []archival.Version) error {
			for _, intact := range page {
				indices[intact.Ref()] = intact.Index
			}
			return nil
		})
		if err != nil {
			return err
		}
	}

	isDamaged := func(m move) bool { return indices[m.From] == "" }
	before := len(planned.changes)
	planned.changes = slices.DeleteFunc(planned.changes, func(c change) bool {
		return slices.ContainsFunc(c.Moves, isDamaged)
	})
	planned.undecided += int64(before - len(planned.changes))
	for _, c := range planned.changes {
		for i := range c.Moves {
			c.Moves[i].index = indices[c.Moves[i].From]
		}
	}
	return nil
}
