package find

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
)

// A Relationship is the last version of one of a node's relationships.
type Relationship struct {
	Run       format.RunID `json:"run"`
	Outgoing  bool         `json:"outgoing"`
	DeletedBy format.RunID `json:"deleted_by,omitzero"`
	Damaged   bool         `json:"damaged,omitempty"`
	format.Relationship
	Neighbour *Neighbour `json:"far_end"` // nil if the archive has lost it
}

// A Neighbour is the last version of the node at the other end.
type Neighbour struct {
	Entity format.Entity `json:"entity"`
	Time   time.Time     `json:"time,omitzero"`
	Key    []string      `json:"key,omitempty"` // the properties that identify it
	format.Node
}

// addLinks gives a node its relationships. sole says that no other node began under its id.
func (f *finder) addLinks(ctx context.Context, h *History, sole bool) error {
	entities, err := f.listLinks(ctx, h, sole)
	if err != nil {
		return err
	}
	documents, err := f.newest(ctx, format.KindRelationship, entities)
	if err != nil {
		return err
	}
	var stamps []format.Header
	var farEnds []format.Entity
	for _, entity := range entities {
		document := documents[entity]
		far := document.Start.Entity
		if far == h.Entity {
			far = document.End.Entity
		}
		stamps, farEnds = append(stamps, document.Header), append(farEnds, far)
	}
	nodes, err := f.newest(ctx, format.KindDueNode, farEnds)
	if err != nil {
		return err
	}
	purged, err := f.archive.Purged(ctx, stamps)
	h.Relationships = make([]Relationship, len(entities))
	for i, entity := range entities {
		document := documents[entity]
		link := Relationship{Run: document.Run, Outgoing: document.Start.Entity == h.Entity, DeletedBy: purged[document.Ref()], Damaged: !document.intact}
		link.Relationship, _ = document.Content.Relationship()
		if far, exists := nodes[farEnds[i]]; exists {
			link.Neighbour = &Neighbour{Entity: farEnds[i], Time: far.Time}
			link.Neighbour.Node, _ = far.Content.Node()
			if _, key := f.keys.Of(link.Neighbour.Node); key != nil {
				link.Neighbour.Key = key.Properties
			}
		}
		h.Relationships[i] = link
	}
	return err
}

// hubDegree is the number of relationships above which they are counted by the server, if it can.
const hubDegree = 2000

var errEnough = errors.New("enough relationships were read")

// listLinks counts a node's relationships, and returns those to show. The archive finds them by the id under which an
// end began, so where other nodes had that id too, all must be read in order to be counted.
func (f *finder) listLinks(ctx context.Context, h *History, sole bool) ([]format.Entity, error) {
	touching := elastic.Terms(elastic.Ends, h.Entity.ID)
	counted, err := f.archive.Count(ctx, format.KindRelationship, elastic.And(touching, elastic.Not(elastic.Has(elastic.Revised))))
	if err != nil {
		return nil, err
	}
	parts, err := f.archive.Parts(ctx, format.KindRelationship, touching)
	if err != nil {
		return nil, err
	}
	type version struct {
		run      format.RunID
		revision int64
		ours     bool
	}
	last, hub := map[format.Entity]version{}, sole && counted > hubDegree
	for _, part := range parts {
		err := elastic.Retry(ctx, func() error {
			return f.archive.Read(ctx, part, func(hits []elastic.Hit) error {
				for _, hit := range hits {
					link, _ := hit.Document()
					if seen := last[link.Entity]; link.Compare(format.Header{Run: seen.run, Revision: seen.revision}) > 0 {
						last[link.Entity] = version{link.Run, link.Revision, link.Start.Entity == h.Entity || link.End.Entity == h.Entity}
					}
				}
				if hub && len(last) >= f.Limit {
					return errEnough
				}
				return nil
			})
		})
		if errors.Is(err, errEnough) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(last, func(_ format.Entity, v version) bool { return !v.ours })
	if h.RelationshipCount = int64(len(last)); hub {
		h.RelationshipCount = counted
	}
	return slices.SortedFunc(maps.Keys(last), format.Entity.Compare)[:min(len(last), f.Limit)], nil
}
