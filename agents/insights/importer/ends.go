package importer

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

// endsPerLookUp leaves room in one answer of the archive for two versions of each node.
const endsPerLookUp = 5000

// endRefs has what old relationships say of their ends, by the source id that follows from it.
type endRefs map[format.SourceID]nodeRef

// knownEnds says, by the same source ids, which node of our archive each end is.
type knownEnds map[format.SourceID]format.End

func endRefsOf(relationships []*oldRelationship) endRefs {
	refs := endRefs{}
	for _, relationship := range relationships {
		refs[relationship.start.sourceID()] = relationship.start
		refs[relationship.end.sourceID()] = relationship.end
	}
	return refs
}

func endOf(node format.Header) format.End { return format.End{Entity: node.Entity, Time: node.Time} }

// findEnds returns those of the ends that the archive has. It looks under the source id that an import would have given
// each, and then by uuid.
func (im *importer) findEnds(ctx context.Context, refs endRefs) (knownEnds, error) {
	ends := knownEnds{}
	for sourceIDs := range slices.Chunk(slices.Collect(maps.Keys(refs)), endsPerLookUp) {
		found, err := im.lookUp(ctx, format.KindNode, sourceIDs, nil)
		if err != nil {
			return nil, err
		}
		var toFindByUUID []format.SourceID
		for _, sourceID := range sourceIDs {
			if node, wasImported := found.importedAs(sourceID); wasImported {
				ends[sourceID] = endOf(node)
			} else if refs[sourceID].uuid != nil {
				toFindByUUID = append(toFindByUUID, sourceID)
			}
		}
		if err := im.findEndsByUUID(ctx, toFindByUUID, refs, ends); err != nil {
			return nil, err
		}
	}
	return ends, nil
}

// findEndsByUUID adds to ends those of the named refs that the archive has under another source id.
func (im *importer) findEndsByUUID(
	ctx context.Context, sourceIDs []format.SourceID, refs endRefs, ends knownEnds,
) error {
	if len(sourceIDs) == 0 {
		return nil
	}
	idsWithoutUUID := make([]format.SourceID, len(sourceIDs))
	keys := make([]format.Hash, len(sourceIDs))
	for i, sourceID := range sourceIDs {
		idsWithoutUUID[i] = refs[sourceID].sourceIDWithoutUUID()
		keys[i] = uuidHash(refs[sourceID].uuid)
	}
	found, err := im.lookUp(ctx, format.KindNode, idsWithoutUUID, keys)
	if err != nil {
		return err
	}
	for _, sourceID := range sourceIDs {
		if node, picked := im.pickEnd(refs[sourceID], found); picked {
			ends[sourceID] = endOf(node)
		}
	}
	return nil
}

// pickEnd returns the newest version of the node that a ref with a uuid means, if that is beyond doubt.
func (im *importer) pickEnd(ref nodeRef, found archived) (node format.Header, picked bool) {
	// The node may have got its uuid after the old archiver wrote it.
	if node, wasImported := found.importedAs(ref.sourceIDWithoutUUID()); wasImported {
		return node, true
	}
	var withUUID []format.Header
	for _, entity := range found.bySearchKey[uuidHash(ref.uuid)] {
		withUUID = append(withUUID, found.newest(entity))
	}
	at := im.parseTime(ref.time)
	hasSameID := func(node format.Header) bool { return node.Source.ID == ref.id }
	hasSameTime := func(node format.Header) bool { return node.Time.Equal(at) }
	return singleOut(withUUID, hasSameID, hasSameTime)
}

// singleOut returns the only item. If there are several, it tries the tests in order until exactly one item passes.
func singleOut[T any](items []T, tests ...func(T) bool) (item T, found bool) {
	if len(items) == 1 {
		return items[0], true
	}
	for _, test := range tests {
		first := slices.IndexFunc(items, test)
		if first >= 0 && !slices.ContainsFunc(items[first+1:], test) {
			return items[first], true
		}
	}
	return item, false
}

var uuidDefinition = format.DefineKey(format.AnyLabel, []string{uuidKey})

// uuidHash is the search key of a node that is identified by this uuid.
func uuidHash(uuid any) format.Hash {
	return uuidDefinition.Key(format.Properties{{Key: uuidKey, Value: uuid}}).Hash
}
