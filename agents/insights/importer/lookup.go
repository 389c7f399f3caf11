package importer

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

// archived is the versions that a look-up has found in our own archive.
type archived struct {
	bySourceID  map[format.SourceID][]format.Header
	byEntity    map[format.Entity][]format.Header
	bySearchKey map[format.Hash][]format.Entity
}

// lookUp finds every version of the entities that were imported under these source ids, and the versions that have one
// of these search keys.
func (im *importer) lookUp(
	ctx context.Context, kind format.Kind, sourceIDs []format.SourceID, keys []format.Hash,
) (archived, error) {
	ids := make([]int64, len(sourceIDs))
	for i, sourceID := range sourceIDs {
		ids[i] = sourceID.ID
	}
	headers, err := im.Archive.HeadersByIDOrKey(ctx, kind, ids, keys)
	if err != nil {
		return archived{}, err
	}
	found := archived{
		bySourceID:  map[format.SourceID][]format.Header{},
		byEntity:    map[format.Entity][]format.Header{},
		bySearchKey: map[format.Hash][]format.Entity{},
	}
	for _, header := range headers {
		found.bySourceID[header.Source] = append(found.bySourceID[header.Source], header)
		found.byEntity[header.Entity] = append(found.byEntity[header.Entity], header)
		if key := header.SearchKey(); !slices.Contains(found.bySearchKey[key], header.Entity) {
			found.bySearchKey[key] = append(found.bySearchKey[key], header.Entity)
		}
	}
	return found, nil
}

// newest returns the newest version of an entity that was found.
func (a archived) newest(entity format.Entity) format.Header {
	return slices.MaxFunc(a.byEntity[entity], format.Header.Compare)
}

// importedAs returns the newest version of the entity that was imported under a source id. A run may have written it.
func (a archived) importedAs(sourceID format.SourceID) (newest format.Header, found bool) {
	imported := a.bySourceID[sourceID]
	if len(imported) == 0 {
		return format.Header{}, false
	}
	return a.newest(imported[0].Entity), true
}

// copiedWithKeys returns the newest versions of the entities that a run was the first to archive, and that have one of
// these search keys. Each entity comes once, and the one that was written last comes first.
func (a archived) copiedWithKeys(keys []format.Hash) []format.Header {
	var copied []format.Header
	for _, key := range keys {
		for _, entity := range a.bySearchKey[key] {
			if entity.Store != format.ImportedStore {
				copied = append(copied, a.newest(entity))
			}
		}
	}
	return format.Occupants(copied)
}
