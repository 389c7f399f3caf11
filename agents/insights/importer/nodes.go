package importer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// noOldIndex is passed for the name of an old index when the nodes are neighbours that the old archive lacks.
const noOldIndex = ""

// importNodes writes those of the nodes that the archive lacks. It returns what each node is in the archive, unless it
// could not be stored.
func (im *importer) importNodes(
	ctx context.Context, oldIndexName string, nodes []*oldNode, result *outcome,
) (knownEnds, error) {
	// The versions of one node must be written oldest first.
	slices.SortStableFunc(nodes, func(a, b *oldNode) int { return a.time.Compare(b.time) })
	var candidates []*candidate
	var sourceIDs []format.SourceID // kept apart, because write may give a candidate another
	for _, node := range nodes {
		c, err := im.nodeCandidate(node)
		if err != nil {
			result.countNotArchivable(node.indexKey, node.origin, err)
			continue
		}
		candidates = append(candidates, c)
		sourceIDs = append(sourceIDs, c.Source)
	}

	match := func(ctx context.Context, neverImported []*candidate) (map[*candidate]format.Header, error) {
		return im.matchNodeCopies(ctx, oldIndexName, neverImported)
	}
	if err := im.write(ctx, candidates, match, result); err != nil {
		return nil, err
	}

	ends := make(knownEnds, len(candidates))
	for i, c := range candidates {
		if c.Entity != (format.Entity{}) {
			ends[sourceIDs[i]] = endOf(c.Header)
		}
	}
	return ends, nil
}

func (im *importer) nodeCandidate(node *oldNode) (*candidate, error) {
	draft, err := format.NewNodeDraft(node.sourceID, node.indexKey.Kind, node.time, node.Node, im.keys)
	if err != nil {
		return nil, err
	}
	c := &candidate{
		Draft:      draft,
		indexKey:   node.indexKey,
		properties: node.Properties,
		origin:     node.origin,
		neo4jID:    node.id,
	}
	if !draft.Key.IsZero() {
		c.searchKeys = []format.Hash{draft.Key.Hash}
	}
	return c, nil
}

// matchNodeCopies is the copyMatcher for nodes. A node matches the copy that has its key and its Neo4j id.
//
// The key alone is enough if only one copy has it, since a rebuilt store gives its nodes new ids. But if the old index
// has a document of its own for that copy, then two nodes share the key, and they do not match.
func (im *importer) matchNodeCopies(
	ctx context.Context, oldIndexName string, candidates []*candidate,
) (map[*candidate]format.Header, error) {
	copies := map[*candidate]format.Header{}
	matchedByKeyAlone := map[string][]*candidate{} // by the _id that the copy would have in the old index
	for _, c := range candidates {
		hasSameID := func(copied format.Header) bool {
			return copied.Source.ID == c.neo4jID || copied.Entity.ID == c.neo4jID
		}
		if i := slices.IndexFunc(c.possibleCopies, hasSameID); i >= 0 {
			copies[c] = c.possibleCopies[i]
		} else if len(c.possibleCopies) == 1 {
			copies[c] = c.possibleCopies[0]
			for _, documentID := range possibleOldIDs(c.possibleCopies[0]) {
				matchedByKeyAlone[documentID] = append(matchedByKeyAlone[documentID], c)
			}
		}
	}
	if oldIndexName == noOldIndex {
		return copies, nil
	}

	for documentIDs := range slices.Chunk(slices.Collect(maps.Keys(matchedByKeyAlone)), archival.MaxForeignIDs) {
		existing, err := im.Old.ExistingIDs(ctx, oldIndexName, documentIDs)
		if err != nil {
			return nil, AboutOldCluster(err)
		}
		for documentID := range existing {
			for _, c := range matchedByKeyAlone[documentID] {
				delete(copies, c)
			}
		}
	}
	return copies, nil
}

// possibleOldIDs returns the _ids that the old archiver may have given a node, with a time in seconds or milliseconds.
func possibleOldIDs(node format.Header) [2]string {
	return [2]string{
		fmt.Sprintf("%d%d", node.Entity.ID, node.Time.Unix()),
		fmt.Sprintf("%d%d", node.Entity.ID, node.Time.UnixMilli()),
	}
}
