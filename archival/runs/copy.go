package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

func (r *run) copyNodes(ctx context.Context) error {
	return r.sweepCopy(ctx, r.state().NodeLimit, func(ctx context.Context, window neo4jdb.Window, tally *Tally) error {
		return r.copier.copyNodes(ctx, func(visit func(*neo4jdb.Node) error) error {
			return r.source.NodesIn(ctx, window, neo4jdb.WithProperties, func(node *neo4jdb.Node) error {
				if !tally.admit(nodeShelf(node), node.ID, node.Time) {
					return nil
				}
				return visit(node)
			})
		}, tally.copied)
	})
}

func (r *run) copyLinks(ctx context.Context) error {
	if r.state().Report.Nodes.Due == 0 && !r.source.HasTypeRules() {
		return nil
	}
	limit, err := r.linkLimit(ctx)
	if err != nil {
		return err
	}
	defer func() { r.copier.ends = newEndCache(r.copier.store) }() // a purge has better use for the memory
	return r.sweepCopy(ctx, limit, func(ctx context.Context, window neo4jdb.Window, tally *Tally) error {
		return r.copier.copyLinks(ctx, func(visit func(*neo4jdb.Relationship) error) error {
			return r.source.RelationshipsIn(ctx, window, neo4jdb.WithProperties, func(link *neo4jdb.Relationship) error {
				if tally.admit(linkShelf(link), link.ID, link.Time); !link.Due() {
					return nil
				}
				return visit(link)
			})
		}, tally.copied)
	})
}

func (r *run) sweepCopy(ctx context.Context, limit int64, work func(context.Context, neo4jdb.Window, *Tally) error) error {
	state := r.state()
	r.Meter.Begin(string(state.Stage), state.Cursor, limit)
	return sweep(ctx, r.stop, newWindows(state.Cursor, limit, r.copier.size), func(ctx context.Context, window neo4jdb.Window) (*Tally, int64, error) {
		tally := new(NewTally())
		err := work(ctx, window, tally)
		if neo4jdb.Failed(err, neo4jdb.Unreachable, neo4jdb.Contended) { // another try must see what this one wrote, in case it was edited since
			err = cmp.Or(r.Archive.Refresh(ctx), err)
		}
		return tally, tally.Nodes.Due + tally.Relationships.Due, err
	}, func(window neo4jdb.Window, tally *Tally) {
		r.advance(window.To, tally, tally.Nodes.Due+tally.Relationships.Due)
	})
}

// admit counts what a clock says, and reports whether it makes its entity due.
func (t *Tally) admit(shelf format.IndexKey, id int64, clock neo4jdb.EntityTime) bool {
	switch {
	case clock.State == neo4jdb.Unreadable:
		t.Count(shelf, Counts{Unreadable: 1})
		t.name(Problem{Unreadable, shelf.Kind, shelf.Name, id, clock.Form})
	case clock.State == neo4jdb.Due && shelf.Kind == format.KindRelationship:
		t.DueByType++
	case clock.State == neo4jdb.Due && clock.Dependent:
		t.Dependents++
	}
	return clock.State == neo4jdb.Due
}

// copied is the outcome that counts.
func (t *Tally) copied(shelf format.IndexKey, id int64, entry *Item, failure error) {
	switch {
	case errors.Is(failure, errVanished):
	case failure != nil:
		t.Count(shelf, Counts{Due: 1, NotArchivable: 1})
		t.name(Problem{KeptNotArchivable, shelf.Kind, shelf.Name, id, failure.Error()})
	case entry.Written:
		t.Count(shelf, Counts{Due: 1, Written: 1})
	default:
		t.Count(shelf, Counts{Due: 1, Unchanged: 1})
	}
}

// copyIsWhole reports whether the archive still has all that it had, and all that the run wrote.
func (r *run) copyIsWhole(ctx context.Context) (bool, error) {
	state := r.state()
	if state.Report.Nodes.Due+state.Report.Relationships.Due == 0 {
		return true, nil
	}
	documents, err := countDocuments(ctx, r.Archive)
	expected := state.Documents + state.Report.Nodes.Written + state.Report.Relationships.Written
	if err != nil || documents >= expected {
		return true, err
	}
	if r.copiedAgain {
		return false, fmt.Errorf("the archive holds %d documents, and should hold %d; stop whatever deletes from it, and run `coldgraph verify`", documents, expected)
	}
	slog.Warn("documents went missing from the archive; copying again. Run `coldgraph verify`", "found", documents, "expected", expected)
	r.copiedAgain = true
	r.note(func(s *runState) { s.Documents, s.Report.Tally = 0, NewTally() })
	return false, r.Archive.ForgetDeletedIndices(ctx)
}

func countDocuments(ctx context.Context, archive *elastic.Archive) (int64, error) {
	nodes, err := archive.Count(ctx, format.KindDueNode, everything)
	if err != nil {
		return 0, err
	}
	links, err := archive.Count(ctx, format.KindRelationship, everything)
	return nodes + links, err
}
