package importer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

var uuidDefinition = format.DefineKey(format.AnyLabel, []string{uuidKey})

func uuidHash(uuid any) format.Hash {
	return uuidDefinition.Key(format.Properties{{Key: uuidKey, Value: uuid}}).Hash
}

// putNodes stores nodes of an old index, or else far ends, and says by place what each is in the archive.
func (im *importer) putNodes(ctx context.Context, index string, nodes []*oldNode, learnt *stretch) (map[format.SourceID]format.End, error) {
	slices.SortStableFunc(nodes, func(a, b *oldNode) int { return a.at.Compare(b.at) })
	var candidates []*candidate
	ids := map[*candidate]int64{}
	for _, node := range nodes {
		draft, err := format.NewNodeDraft(node.place, node.shelf.Kind, node.at, node.Node, im.keys)
		if err != nil {
			learnt.refuse(node.shelf, node.origin, err)
			continue
		}
		c := &candidate{Draft: draft, shelf: node.shelf, properties: node.Properties, origin: node.origin}
		if !draft.Key.IsZero() {
			c.aliases = []format.Hash{draft.Key.Hash}
		}
		candidates, ids[c] = append(candidates, c), node.id
	}
	places := make([]format.SourceID, len(candidates)) // a candidate takes the place of what it turns out to be
	for i, c := range candidates {
		places[i] = c.Source
	}
	err := im.write(ctx, candidates, func(ctx context.Context, unseen []*candidate) (map[*candidate]format.Header, error) {
		return im.nodeTwins(ctx, index, unseen, ids)
	}, learnt)
	ends := make(map[format.SourceID]format.End, len(candidates))
	for i, c := range candidates {
		if c.Entity != (format.Entity{}) {
			ends[places[i]] = format.End{Entity: c.Entity, Time: c.Time}
		}
	}
	return ends, err
}

// nodeTwins matches a node with a copied one that has its key and its Neo4j id. The key alone will do if one node has
// it, as after a rebuilt store, unless the old archive has that node too: then two nodes share the key.
func (im *importer) nodeTwins(ctx context.Context, index string, unseen []*candidate, ids map[*candidate]int64) (map[*candidate]format.Header, error) {
	twins, doubted := map[*candidate]format.Header{}, map[string][]*candidate{}
	for _, c := range unseen {
		if i := slices.IndexFunc(c.twins, func(s format.Header) bool { return s.Source.ID == ids[c] || s.Entity.ID == ids[c] }); i >= 0 {
			twins[c] = c.twins[i]
		} else if len(c.twins) == 1 {
			twin := c.twins[0]
			twins[c] = twin
			for _, at := range []int64{twin.Time.Unix(), twin.Time.UnixMilli()} {
				name := fmt.Sprintf("%d%d", twin.Entity.ID, at)
				doubted[name] = append(doubted[name], c)
			}
		}
	}
	if index == "" {
		return twins, nil
	}
	for names := range slices.Chunk(slices.Collect(maps.Keys(doubted)), maxIDs) {
		present, err := im.Old.ExistingIDs(ctx, index, names)
		if err != nil {
			return nil, AboutOldCluster(err)
		}
		for name := range present {
			for _, c := range doubted[name] {
				delete(twins, c)
			}
		}
	}
	return twins, nil
}

const maxIDs = 10_000
