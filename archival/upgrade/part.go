package upgrade

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
)

// part plans a change for each entity that has a comeback in the window.
func (u *upgrader) part(ctx context.Context, w *window, planned *plan) (err error) {
	var taken map[vacancy]format.RunID
	if w.kind == format.KindNode {
		if taken, err = u.findUnstoredNodes(ctx, w); err != nil {
			return err
		}
	}

	var retraced [][]*step
	var comebacks []*step
	for entity, versions := range w.lineages {
		only := versions[0]
		if len(versions) == 1 && len(only.purges) < 2 && taken[vacancy{node: entity, id: only.Source}] == 0 {
			continue
		}
		steps := withUnstored(u.retrace(versions), taken)
		before := len(comebacks)
		for _, s := range steps {
			switch {
			case !w.Has(s.version.Source.ID):
			case s.link == comeback:
				comebacks = append(comebacks, s)
			case s.link == unexplained:
				planned.undecided++
			}
		}
		if len(comebacks) > before {
			retraced = append(retraced, steps)
		}
	}
	if err := u.markFoundAgain(ctx, w.kind, comebacks); err != nil {
		return err
	}

	p := parter{window: w, planned: planned, added: map[idInRun]int64{}}
	for _, steps := range retraced {
		p.partSteps(steps)
	}
	return nil
}

// A parter gives the steps of a window their entities.
type parter struct {
	*window
	planned *plan
	// added has the last revision that was given to a new document.
	added map[idInRun]int64
}

// Within an idInRun, a revision names one version.
type idInRun struct {
	id  format.SourceID
	run format.RunID
}

func (p *parter) partSteps(steps []*step) {
	original := steps[0].version.Entity
	c := change{Kind: p.kind}
	for _, s := range steps {
		isHere := p.Has(s.version.Source.ID)
		if s.link == foundAgain {
			p.planned.undecided++
		}
		if s.isUnstored && !isHere {
			s.header = s.previous.header // Its own window gives it a document.
			c.relist(s)
			continue
		}
		switch {
		case s.link == comeback && isHere:
			s.header = beginning(s.header, s.run, p.revisionOf(s))
			c.parted++
		case s.isUnstored || (s.previous != nil && s.previous.header.Entity != original):
			s.header = following(s.header, s.previous.header, s.run, p.revisionOf(s))
		default:
			continue
		}
		// That restore may have given the one node which it made the relationships of all that were merged.
		if s.link == restored && p.kind == format.KindNode {
			c.undecided++
		}
		c.Moves = append(c.Moves, moveOf(s))
	}

	if p.kind == format.KindNode && c.parted > 0 {
		c.Stays = map[format.Entity][]stay{original: staysIn(steps)}
	}
	if len(c.Moves) > 0 {
		p.planned.changes = append(p.planned.changes, c)
	}
}

// revisionOf keeps the revision of a stored version. A new document comes after all that its run wrote under its id.
func (p *parter) revisionOf(s *step) int64 {
	if !s.isUnstored {
		return s.version.Revision
	}
	at := idInRun{id: s.version.Source, run: s.run}
	last := max(p.added[at], p.lastRevisionUnder(at.id, at.run))
	if s.link == foundAgain {
		last = max(last, s.previous.header.Revision)
	}
	p.added[at] = last + 1
	return last + 1
}

func moveOf(s *step) move {
	m := newMove(s.version, s.header)
	m.IsCopy = s.isUnstored
	m.Receipts = nil
	if s.isPurged() {
		m.Receipts = []format.Marker{s.purge}
	}
	return m
}

// relist lets the receipt of an unstored step follow its version, if that has just moved.
func (c *change) relist(s *step) {
	if last := len(c.Moves) - 1; last >= 0 && c.Moves[last].From == s.version.Ref() {
		c.Moves[last].Receipts = append(c.Moves[last].Receipts, s.purge)
	}
}

// beginning returns a header as the first version of a new entity, whose name owes nothing to the content.
func beginning(header format.Header, run format.RunID, revision int64) format.Header {
	draft := format.Draft{Document: format.Document{Header: header}}
	draft.Begin(run, revision-1)
	return draft.Header
}

// following returns a header as the version after another.
func following(header, previous format.Header, run format.RunID, revision int64) format.Header {
	draft := format.Draft{Document: format.Document{Header: header}}
	draft.Supersede(previous, run)
	draft.Revision = revision
	return draft.Header
}
