package copier

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/holders"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A review looks in the source for archived versions that the run's scans have not met. One that the application has
// removed gets its ending. One that is still there is copied as what it is now: it may have been given a time, or have
// lost one.
type review struct {
	*Copier
	tally *runs.Tally
}

// NoteDeletions reviews all that the run has not confirmed, or only what was archived as due. When stop ends, it
// finishes the batch at hand and returns the cause.
func (c *Copier) NoteDeletions(ctx, stop context.Context, dueOnly bool) error {
	c.ends = newEndCache(c.Drafter.Store) // A purge may follow, and has better use for the memory.
	c.Session.Meter.Begin(string(c.Session.ArchiveState().Stage), 0, 0)

	reviewedAny := false
	// The nodes come first, because what a missing relationship means depends on what became of its ends.
	for _, kind := range []format.Kind{format.KindNode, format.KindRelationship} {
		needsRefresh := false
		err := c.Writer.Holders.EachUnconfirmed(ctx, kind, dueOnly, func(versions []format.Header) error {
			for batch := range slices.Chunk(versions, c.Throttle.BatchSize) {
				if reviewedAny && stop.Err() != nil {
					return context.Cause(stop)
				}
				reviewedAny = true
				needsRefresh = true
				if err := c.reviewBatch(ctx, kind, batch); err != nil {
					return err
				}
			}
			return nil
		})
		if err == nil && needsRefresh {
			err = c.Writer.Refresh(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Copier) reviewBatch(ctx context.Context, kind format.Kind, versions []format.Header) error {
	var tally runs.Tally
	err := neo4jdb.Retry(ctx, func() error {
		tally = runs.NewTally()
		// It has a Copier of its own, because the ends that one remembers soon go stale.
		r := review{Copier: New(c.Options), tally: &tally}
		r.premise = onlyIfKnown
		if kind == format.KindRelationship {
			return r.relationships(ctx, versions)
		}
		return r.nodes(ctx, versions)
	})
	if err != nil {
		return err
	}
	c.Session.Meter.Advance(0, int64(len(versions)))
	tally.Reviewed = int64(len(versions))
	c.Session.ChangeArchiveState(func(state *runs.ArchiveState) { state.Report.Add(&tally) })
	return nil
}

// idsInSource lists the ids of those of the versions that were read in the source's store.
func (r review) idsInSource(versions []format.Header) []int64 {
	var ids []int64
	for _, version := range versions {
		if version.Source.Store == r.Drafter.Store {
			ids = append(ids, version.Source.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// copies has what the source holds under each id, as it was just copied.
type copies map[format.SourceID]result

func (r review) collectInto(found copies) func(result) {
	return func(copied result) {
		if !copied.hasVanished() {
			found[format.SourceID{Store: r.Drafter.Store, ID: copied.id}] = copied
		}
	}
}

// sortOut returns the versions whose entities are not among the copies, and the endings of those that have a newer
// version. What cannot be archived as it is now cannot be compared either, and is left as it is.
func (found copies) sortOut(versions []format.Header) (missing []format.Header, superseded []archival.EndedVersion) {
	for _, version := range versions {
		live, exists := found[version.Source]
		switch {
		case exists && live.failure != nil:
		case !exists || live.item.Entity != version.Entity:
			missing = append(missing, version)
		case live.item.Ref() != version.Ref() && live.item.predecessor.Ref() != version.Ref():
			superseded = append(superseded, holders.Superseded(version, live.item.Run))
		}
	}
	return missing, superseded
}

func (r review) ending(version format.Header, cause format.Cause) archival.EndedVersion {
	return archival.EndedVersion{Ref: version.Ref(), Ending: format.Ending{Run: r.Writer.Run, Cause: cause}}
}
