package restore

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// A seat says where a node is, for the relationships that need it.
type seat struct {
	id       int64
	mark     uint32 // of a live node: what it was known by
	standing standing
}

type standing uint8

const (
	absent    standing = iota // the application deleted it
	edited                    // it has no key, and its id has the same time and other content
	ambiguous                 // several live nodes have its key
	blocked                   // it could not be created
	archived                  // only in the archive, until a relationship needs it
	live
	created
)

func (r *restorer) restoreNodes(ctx context.Context, page []rangeread.Node) error {
	parcels := make([]*parcel, len(page))
	for i, node := range page {
		parcels[i] = &parcel{Version: node.Version, seats: [2]int64{node.ID}}
	}
	if err := r.history.update(ctx, parcels); err != nil {
		return err
	}
	seats, err := r.findNodes(ctx, parcels)
	if err != nil {
		return err
	}
	var missing []*parcel
	for i, p := range parcels {
		selected := page[i].Role == rangeread.Selected
		switch s := seats[p]; {
		case p.found:
			if r.seat(p, s); selected {
				r.tally.live(p)
			}
		case !r.wanted(p):
			if r.seat(p, seat{standing: absent}); selected {
				r.tally.deleted(p, name(p, r.keys))
			}
		case selected:
			missing = append(missing, p)
		default:
			r.seat(p, seat{standing: archived})
		}
	}
	return r.createNodes(ctx, missing, false)
}

func (r *restorer) seat(p *parcel, s seat) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	dense := p.seats[0]
	r.seats = append(r.seats, make([]seat, max(0, int(dense)+1-len(r.seats)))...)
	switch r.seats[dense] = s; s.standing {
	case archived:
		r.waiting[dense] = p.Ref()
	case absent, edited, ambiguous, blocked:
		r.tally.remember(dense, name(p, r.keys))
	}
}

func (r *restorer) createNodes(ctx context.Context, parcels []*parcel, along bool) error {
	if err := r.findClashes(ctx, parcels); err != nil {
		return err
	}
	if err := r.courier.deliver(ctx, those(parcels, func(p *parcel) bool { return p.conflict == "" })); err != nil {
		return err
	}
	for _, p := range parcels {
		if p.conflict != "" {
			r.seat(p, seat{standing: blocked})
			r.tally.conflict(p, name(p, r.keys))
		} else {
			r.seat(p, seat{id: p.id, standing: created})
			r.tally.restored(p, along)
		}
	}
	return nil
}

// bringAlong creates the ends of these relationships that are still only in the archive.
func (r *restorer) bringAlong(ctx context.Context, links []*parcel) error {
	r.bringing.Lock()
	defer r.bringing.Unlock()
	dense := map[format.Ref]int64{}
	r.mutex.Lock()
	for _, link := range links {
		for side, end := range link.seats {
			if ref, waits := r.waiting[end]; waits && r.seats[link.seats[1-side]].standing >= archived {
				dense[ref] = end
				delete(r.waiting, end)
			}
		}
	}
	r.mutex.Unlock()
	return r.Archive.ReadVersions(ctx, format.KindDueNode, slices.Collect(maps.Keys(dense)), func(page []archival.Version) error {
		parcels := make([]*parcel, len(page))
		for i, version := range page {
			parcels[i] = &parcel{Version: version, seats: [2]int64{dense[version.Ref()]}}
			if err := parcels[i].decode(); err != nil {
				return err
			}
		}
		return r.createNodes(ctx, parcels, true)
	})
}
