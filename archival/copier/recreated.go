package copier

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/holders"
)

// An object mapper may save a node by deleting its relationships and creating them again. If the node is due, the scan
// copies the new ones. If it has ceased to be due, its range would lose them. So such a relationship gets a next
// version that differs only in its id, and all goes on as if it had kept its own.

// followRecreated continues the relationships that have a twin, and returns the others.
func (r review) followRecreated(
	ctx context.Context, gone []archival.Version, fates map[format.Entity]fate,
) ([]archival.Version, error) {
	var inNeed, others []archival.Version
	for _, version := range gone {
		if needsTwin(version, fates) {
			inNeed = append(inNeed, version)
		} else {
			others = append(others, version)
		}
	}
	found, err := r.matchTwins(ctx, inNeed, fates)
	if err != nil {
		return nil, err
	}
	return append(others, found.unmatched...), r.continueAll(ctx, found.matched)
}

// needsTwin reports whether a range would lose a relationship whose ends live, and are not due.
func needsTwin(gone archival.Version, fates map[format.Entity]fate) bool {
	start, end := fates[gone.Start.Entity], fates[gone.End.Entity]
	wouldBeLost := gone.IsOrWasDue() && causeOf(gone.Header, start, end) == format.Withdrawn
	return wouldBeLost && start.isLiveAndNotDue() && end.isLiveAndNotDue()
}

// continueAll stores each relationship under the id of its twin.
func (r review) continueAll(ctx context.Context, continuations []continuation) error {
	batch := &Batch{}
	var ended []archival.EndedVersion
	var toReview []format.Header // These may have to join the context, or to leave it.
	for _, next := range continuations {
		holder := next.twin.occupancy.Holder
		successor := holder
		if holder.Entity == next.version.Entity {
			ended = append(ended, holders.Superseded(next.version.Header, holder.Run))
		} else {
			item, err := r.addUnderNewID(batch, next)
			if err != nil {
				return err
			}
			successor = item.Header
			if next.twin.isStored { // The scan took it for new context. No range has shown that yet.
				ended = append(ended, r.ending(holder, format.Withdrawn))
			}
		}
		if next.version.Context || next.twin.isStored {
			toReview = append(toReview, successor)
		}
	}

	if err := r.store(ctx, batch); err != nil {
		return err
	}
	if err := r.Writer.Holders.End(ctx, format.KindRelationship, ended); err != nil {
		return err
	}
	if len(toReview) == 0 {
		return nil
	}
	if err := r.Writer.Refresh(ctx); err != nil {
		return err
	}
	return r.relationships(ctx, toReview)
}

func (r review) addUnderNewID(batch *Batch, next continuation) (*Item, error) {
	item, err := addCopyOf(batch, next.version)
	if err != nil {
		return nil, err
	}
	item.Source.ID = next.twin.id
	item.occupancy = next.twin.occupancy
	item.occupancy.IsShared = !item.occupancy.Holder.IsZero()
	item.supersede(next.version.Header, r.Writer.Run)
	return item, nil
}
