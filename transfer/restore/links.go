package restore

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// troubles says why a node cannot be the end of a relationship.
var troubles = map[standing]string{
	absent:    "is no longer in the source, or cannot be told from another node",
	edited:    "has no key, and was edited since it was copied",
	ambiguous: "has a key that several live nodes share",
	blocked:   "is in conflict",
	archived:  "is only in the archive",
}

func (r *restorer) restoreLinks(ctx context.Context, page []rangeread.Relationship) error {
	parcels := linkParcels(page)
	if err := r.history.update(ctx, parcels); err != nil {
		return err
	}
	if err := r.findLinksByID(ctx, parcels); err != nil {
		return err
	}
	if err := r.findTwins(ctx, those(parcels, func(p *parcel) bool { return !p.found && p.conflict == "" })); err != nil {
		return err
	}
	missing := those(parcels, func(p *parcel) bool { return !p.found && p.conflict == "" && r.wanted(p) })
	if err := r.bringAlong(ctx, missing); err != nil {
		return err
	}
	// In parts, so that under a maximum rate the ends are confirmed shortly before they are used.
	for part := range slices.Chunk(missing, r.courier.size) {
		if err := r.confirmEnds(ctx, part); err != nil {
			return err
		}
		if err := r.courier.deliver(ctx, those(part, r.attach)); err != nil {
			return err
		}
	}
	for _, p := range parcels {
		switch {
		case p.found:
			r.tally.live(p)
		case !r.wanted(p):
			r.tally.deleted(p, name(p, r.keys))
		case p.conflict != "":
			r.tally.conflict(p, name(p, r.keys))
		default:
			r.tally.restored(p, false)
		}
	}
	return nil
}

func linkParcels(page []rangeread.Relationship) []*parcel {
	parcels := make([]*parcel, len(page))
	for i, link := range page {
		parcels[i] = &parcel{Version: link.Version, seats: [2]int64{link.StartID, link.EndID}}
	}
	return parcels
}

func (r *restorer) endsOf(link *parcel) [2]seat {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return [2]seat{r.seats[link.seats[0]], r.seats[link.seats[1]]}
}

// attach gives a relationship the ids of its ends, or else a conflict.
func (r *restorer) attach(link *parcel) bool {
	ends := r.endsOf(link)
	link.link.Start, link.link.End = ends[0].id, ends[1].id
	for side, end := range ends {
		if end.standing < archived || (end.standing == archived && link.conflict == "") {
			link.conflict = "its end, " + r.tally.recall(link.seats[side]) + ", " + troubles[end.standing]
		}
	}
	return link.conflict == ""
}

// findLinksByID marks the relationships that no purge deleted, and that still join the same ids, edited or not.
func (r *restorer) findLinksByID(ctx context.Context, parcels []*parcel) error {
	byID := map[int64][]*parcel{}
	for _, p := range those(parcels, func(p *parcel) bool { return !p.purged && p.Source.Store == r.store }) {
		byID[p.Source.ID] = append(byID[p.Source.ID], p)
	}
	return neo4jdb.Retry(ctx, func() error {
		return r.live.Relationships(ctx, slices.Sorted(maps.Keys(byID)), 0, func(link *neo4jdb.Relationship) error {
			for _, p := range byID[link.ID] {
				p.found = p.Key == format.RelationshipKey(link.Type, link.Start.ID, link.End.ID) && !r.made(p.Kind, link.ID)
			}
			return nil
		})
	})
}
