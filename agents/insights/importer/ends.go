package importer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// findEnds looks for nodes where an import would have put them, and else by their uuid.
func (im *importer) findEnds(ctx context.Context, names map[format.SourceID]nodeName) (knownEnds, error) {
	ends := knownEnds{}
	for batch := range slices.Chunk(slices.Collect(maps.Keys(names)), maxIDs/2) {
		held, err := im.lookUp(ctx, format.KindDueNode, batch, nil)
		if err != nil {
			return nil, err
		}
		var missed, otherPlaces []format.SourceID
		var keys []format.Hash
		for _, place := range batch {
			if imported := held.byPlace[place]; len(imported) > 0 {
				ends[place] = endOf(held.newest(imported[0].Entity))
			} else if name := names[place]; name.uuid != nil {
				missed, otherPlaces, keys = append(missed, place), append(otherPlaces, name.placeByTime()), append(keys, uuidHash(name.uuid))
			}
		}
		if len(missed) == 0 {
			continue
		}
		if held, err = im.lookUp(ctx, format.KindDueNode, otherPlaces, keys); err != nil {
			return nil, err
		}
		for _, place := range missed {
			if stamp, found := im.pickEnd(names[place], held); found {
				ends[place] = endOf(stamp)
			}
		}
	}
	return ends, nil
}

func endOf(node format.Header) format.End { return format.End{Entity: node.Entity, Time: node.Time} }

func (im *importer) pickEnd(name nodeName, held holdings) (format.Header, bool) {
	if imported := held.byPlace[name.placeByTime()]; len(imported) > 0 { // it got its uuid after it was archived
		return held.newest(imported[0].Entity), true
	}
	var namesakes []format.Header
	for _, entity := range held.byKey[uuidHash(name.uuid)] {
		namesakes = append(namesakes, held.newest(entity))
	}
	at := im.timeOf(name.time)
	return theOne(namesakes, func(s format.Header) bool { return s.Source.ID == name.id }, func(s format.Header) bool { return s.Time.Equal(at) })
}

// theOne returns the only item, or else the only one that passes the first test to single one out.
func theOne[T any](items []T, tests ...func(T) bool) (one T, found bool) {
	if len(items) == 1 {
		return items[0], true
	}
	for _, test := range tests {
		if first := slices.IndexFunc(items, test); first >= 0 && !slices.ContainsFunc(items[first+1:], test) {
			return items[first], true
		}
	}
	return one, false
}

// farEnds returns each node as the source has it, or else with no more than a relationship says of it.
func (im *importer) farEnds(ctx context.Context, names map[format.SourceID]nodeName) ([]*oldNode, error) {
	live, err := im.findLive(ctx, names)
	if err != nil {
		return nil, err
	}
	nodes := make([]*oldNode, 0, len(names))
	for place, name := range names {
		node := &oldNode{nodeName: name, place: place, shelf: format.IndexKey{Kind: format.KindContextNode}, origin: fmt.Sprintf("the far end %d", name.id)}
		node.Properties = slices.DeleteFunc(format.Properties{{Key: timeKey, Value: name.time}, {Key: uuidKey, Value: name.uuid}}, func(p format.Property) bool { return p.Value == nil })
		if whole, found := theOne(live[uuidHash(name.uuid)], func(n neo4jdb.Node) bool { return n.ID == name.id }); found {
			node.Node = format.Node{Labels: whole.Labels, Properties: slices.Clone(whole.Properties)}
			take(&node.Properties, runs.InsightsFlag)
		}
		node.at = im.timeOf(neo4jdb.TimeValue(node.Properties.Get(timeKey)))
		nodes = append(nodes, node)
	}
	return nodes, nil
}

// findLive returns, by the hash of their uuid, the nodes of the source that have one of these uuids.
func (im *importer) findLive(ctx context.Context, names map[format.SourceID]nodeName) (live map[format.Hash][]neo4jdb.Node, err error) {
	var uuids []format.Properties
	for _, name := range names {
		if name.uuid != nil {
			uuids = append(uuids, format.Properties{{Key: uuidKey, Value: name.uuid}})
		}
	}
	if im.Source == nil || len(uuids) == 0 {
		return nil, nil
	}
	err = neo4jdb.Retry(ctx, func() error {
		live = map[format.Hash][]neo4jdb.Node{}
		return im.Source.NodesWith(ctx, nil, []string{uuidKey}, uuids, func(id int64, node format.Node) {
			key := uuidHash(node.Properties.Get(uuidKey))
			live[key] = append(live[key], neo4jdb.Node{ID: id, Node: node})
		})
	})
	return live, err
}
