package upgrade

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// A stay is the time for which one node had one id. Its JSON is stored in the journal.
type stay struct {
	Entity format.Entity `json:"entity"`
	Store  format.Store  `json:"store"`
	ID     int64         `json:"id"`
	Until  format.Marker `json:"until,omitzero"` // the purge that ended it, if any
	// Times has the times that the node had meanwhile, in milliseconds. Without any, relationships keep what they have.
	Times []int64 `json:"times,omitempty"`
}

func (s stay) sourceID() format.SourceID { return format.SourceID{Store: s.Store, ID: s.ID} }

// staysIn groups the steps of a node. The stays under one id are in their order.
func staysIn(steps []*step) (stays []stay) {
	for _, s := range steps {
		id := s.version.Source
		open := slices.IndexFunc(stays, func(other stay) bool { return other.sourceID() == id && other.Until.Run == 0 })
		if open >= 0 && stays[open].Entity != s.header.Entity {
			// The application deleted that node, and a restore gave its id to this one.
			stays[open].Until = format.Marker{Run: s.run - 1, Batch: math.MaxInt64}
			open = -1
		}
		if open < 0 {
			open = len(stays)
			stays = append(stays, stay{Store: id.Store, ID: id.ID})
		}
		stays[open].Entity = s.header.Entity
		stays[open].Until = s.purge
		stays[open].Times = append(stays[open].Times, s.header.Time.UnixMilli())
	}
	return stays
}

// redirectEnds lets the relationships of some nodes name the entities of those nodes' stays.
func (u *upgrader) redirectEnds(ctx context.Context, stays map[format.Entity][]stay) error {
	staysOf := func(node format.Entity) []stay { return stays[node] }
	return u.archive.RewriteRelationshipsOf(ctx, slices.Collect(maps.Keys(stays)), func(page []archival.Version) error {
		var inDoubt []format.Header
		for _, relationship := range page {
			if len(stays[relationship.Start.Entity]) > 1 || len(stays[relationship.End.Entity]) > 1 {
				inDoubt = append(inDoubt, relationship.Header)
			}
		}
		purges, err := u.purgesOf(ctx, format.KindRelationship, inDoubt, archival.IDWindow{})
		if err != nil {
			return err
		}
		lastSeen := func(relationship *archival.Version) format.Marker {
			if batches := purges[relationship.Ref()]; len(batches) > 0 {
				return batches[0]
			}
			return format.Marker{Run: relationship.Run}
		}
		return u.eachEnd(ctx, page, staysOf, lastSeen, redirect)
	})
}

func redirect(relationship *archival.Version, end *format.End, to stay) {
	end.Entity = to.Entity
	// Ranges find a relationship by the times of its ends, and it may have those of the purged node.
	if len(to.Times) > 0 && !slices.Contains(to.Times, end.Time.UnixMilli()) {
		end.Time = time.UnixMilli(to.Times[len(to.Times)-1]).UTC()
	}
	relationship.Digest = relationship.ContentDigest()
}

// eachEnd passes visit each end that has stays, with the one that the relationship was attached to at some moment.
func (u *upgrader) eachEnd(
	ctx context.Context,
	page []archival.Version,
	staysOf func(format.Entity) []stay,
	momentOf func(*archival.Version) format.Marker,
	visit func(*archival.Version, *format.End, stay),
) error {
	stays := map[format.Entity][]stay{}
	for _, relationship := range page {
		for _, node := range []format.Entity{relationship.Start.Entity, relationship.End.Entity} {
			if _, known := stays[node]; !known {
				stays[node] = staysOf(node)
			}
		}
	}
	ids, err := u.idsOfEnds(ctx, page, stays)
	if err != nil {
		return err
	}

	for i := range page {
		relationship := &page[i]
		attachedTo, isKnown := endIDs(relationship, ids)
		for side, end := range []*format.End{&relationship.Start, &relationship.End} {
			candidates := stays[end.Entity]
			if isKnown {
				candidates = staysUnder(candidates, attachedTo[side])
			}
			if len(candidates) > 0 {
				visit(relationship, end, stayAt(candidates, momentOf(relationship)))
			}
		}
	}
	return nil
}

// idsOfEnds lists the ids that both ends have ever had, for the relationships with an end that has stays under several.
// Those stays may overlap: one node was restored under a new id, and another took its old one.
func (u *upgrader) idsOfEnds(
	ctx context.Context, page []archival.Version, stays map[format.Entity][]stay,
) (map[format.Entity][]int64, error) {
	hasMoved := func(node format.Entity) bool {
		return slices.ContainsFunc(stays[node], func(s stay) bool { return s.sourceID() != stays[node][0].sourceID() })
	}
	var ends []format.Entity
	for _, relationship := range page {
		if hasMoved(relationship.Start.Entity) || hasMoved(relationship.End.Entity) {
			ends = append(ends, relationship.Start.Entity, relationship.End.Entity)
		}
	}
	ids := map[format.Entity][]int64{}
	add := func(node format.Entity, id int64) {
		if !slices.Contains(ids[node], id) {
			ids[node] = append(ids[node], id)
		}
	}
	for _, node := range ends {
		for _, s := range stays[node] {
			add(node, s.ID)
		}
	}
	headers, err := u.headersOf(ctx, format.KindNode, ends)
	for _, header := range headers {
		add(header.Entity, header.Source.ID)
	}
	return ids, err
}

// endIDs finds the ids that a relationship's ends had. Its key is a hash of them.
func endIDs(relationship *archival.Version, ids map[format.Entity][]int64) (found [2]int64, isKnown bool) {
	starts, ends := ids[relationship.Start.Entity], ids[relationship.End.Entity]
	if len(starts) == 0 || len(ends) == 0 {
		return found, false
	}
	content, err := relationship.Content.Relationship()
	if err != nil {
		return found, false
	}
	for _, start := range starts {
		for _, end := range ends {
			if format.RelationshipKey(content.Type, start, end) == relationship.Key {
				return [2]int64{start, end}, true
			}
		}
	}
	return found, false
}

// staysUnder returns the stays under an id, or all of them if there is none.
func staysUnder(stays []stay, id int64) []stay {
	under := slices.DeleteFunc(slices.Clone(stays), func(s stay) bool { return s.ID != id })
	if len(under) == 0 {
		return stays
	}
	return under
}

// stayAt returns the first stay that had not ended before a moment, or else the last. A relationship never outlasts the
// purge of an end.
func stayAt(stays []stay, moment format.Marker) stay {
	for _, s := range stays {
		if s.Until.Run == 0 || s.Until.Compare(moment) >= 0 {
			return s
		}
	}
	return stays[len(stays)-1]
}
