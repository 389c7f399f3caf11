package importer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// importNeighbours writes, as context nodes, ends that neither archive has. It returns those that could be stored.
func (im *importer) importNeighbours(ctx context.Context, refs endRefs, result *outcome) (knownEnds, error) {
	live, err := im.findLiveNodes(ctx, refs)
	if err != nil {
		return nil, err
	}
	neighbours := make([]*oldNode, 0, len(refs))
	for sourceID, ref := range refs {
		node := liveOrPlaceholder(ref, live[uuidHash(ref.uuid)])
		neighbours = append(neighbours, &oldNode{
			Node:     node,
			id:       ref.id,
			sourceID: sourceID,
			time:     im.parseTime(neo4jdb.TimeValue(node.Properties.Get(timeKey))),
			indexKey: format.IndexKey{Kind: format.KindContextNode},
			origin:   fmt.Sprintf("the neighbour %d", ref.id),
		})
	}

	ends := knownEnds{}
	for batch := range slices.Chunk(neighbours, im.Settings.BatchSize) {
		stored, err := im.importNodes(ctx, noOldIndex, batch, result)
		if err != nil {
			return nil, err
		}
		maps.Copy(ends, stored)
	}
	return ends, nil
}

// liveOrPlaceholder returns a neighbour as the source has it, given the live nodes with its uuid. If it is not clearly
// one of them, the result is a placeholder: it has no labels, and only the properties that the ref gives.
func liveOrPlaceholder(ref nodeRef, withUUID []neo4jdb.Node) format.Node {
	hasSameID := func(node neo4jdb.Node) bool { return node.ID == ref.id }
	if live, found := singleOut(withUUID, hasSameID); found {
		properties := slices.Clone(live.Properties)
		takeProperty(&properties, format.CopiedFlag)
		return format.Node{Labels: live.Labels, Properties: properties}
	}
	properties := format.Properties{{Key: timeKey, Value: ref.time}, {Key: uuidKey, Value: ref.uuid}}
	hasNoValue := func(property format.Property) bool { return property.Value == nil }
	return format.Node{Properties: slices.DeleteFunc(properties, hasNoValue)}
}

// findLiveNodes returns, by uuidHash, the nodes of the source that have the uuid of one of these refs.
func (im *importer) findLiveNodes(ctx context.Context, refs endRefs) (map[format.Hash][]neo4jdb.Node, error) {
	var uuids []format.Properties
	for _, ref := range refs {
		if ref.uuid != nil {
			uuids = append(uuids, format.Properties{{Key: uuidKey, Value: ref.uuid}})
		}
	}
	if im.Source == nil || len(uuids) == 0 {
		return nil, nil
	}
	var live map[format.Hash][]neo4jdb.Node
	err := neo4jdb.Retry(ctx, func() error {
		live = map[format.Hash][]neo4jdb.Node{}
		return im.Source.NodesWith(ctx, nil, []string{uuidKey}, uuids, func(id int64, node format.Node) {
			hash := uuidHash(node.Properties.Get(uuidKey))
			live[hash] = append(live[hash], neo4jdb.Node{ID: id, Node: node})
		})
	})
	return live, err
}
