package restore

import (
	"context"
	"slices"
	"sync"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// sparePurged is how many purged versions are remembered beyond twice those asked about.
const sparePurged = 1 << 20

// A history says what has happened to an entity since the version that a range shows. It is safe for concurrent use.
type history struct {
	archive archival.Archive

	mutex sync.Mutex
	// purged has the hashes of all that the receipts read so far list, since one receipt lists entities of many pages.
	purged     map[uint64]struct{}
	askedAbout int
	// revisionsMet counts, by run, the versions after their first that the selected entities have.
	revisionsMet map[format.RunID]int64
}

func newHistory(archive archival.Archive) *history {
	return &history{archive: archive, purged: map[uint64]struct{}{}, revisionsMet: map[format.RunID]int64{}}
}

// bringUpToDate gives each item its entity's newest version, decoded, and says whether a purge deleted that. Restoring
// an older one would undo the last edit. The items are all nodes or all relationships.
func (h *history) bringUpToDate(ctx context.Context, items []*item) error {
	kind := items[0].Kind
	byEntity := make(map[format.Entity]*item, len(items))
	for _, it := range items {
		byEntity[it.Entity] = it
	}
	entities := mapItems(items, func(it *item) format.Entity { return it.Entity })
	revisions, err := h.archive.RevisionsOf(ctx, kind, entities)
	if err != nil {
		return err
	}
	err = h.archive.ReadVersions(ctx, kind, h.newerVersions(byEntity, revisions), func(page []archival.Version) error {
		for _, version := range page {
			it := byEntity[version.Entity]
			if it.Start.Entity != version.Start.Entity || it.End.Entity != version.End.Entity {
				it.conflict = conflict{
					cause: "a later run archived it with another end",
					hint:  "Restore that run, or the range that holds it now.",
				}
			}
			it.Version = version
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, it := range items {
		if err := it.decode(); err != nil {
			return err
		}
	}
	return h.markPurged(ctx, kind, items)
}

// newerVersions counts the revisions of the items, and names the newest of each item that has a newer one.
func (h *history) newerVersions(items map[format.Entity]*item, revisions []format.Header) (refs []format.Ref) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	newest := map[format.Entity]format.Header{}
	for _, revision := range revisions {
		it := items[revision.Entity]
		if it == nil {
			continue
		}
		h.revisionsMet[revision.Run]++
		if revision.Compare(it.Header) > 0 && revision.Compare(newest[revision.Entity]) > 0 {
			newest[revision.Entity] = revision
		}
	}
	for _, header := range newest {
		refs = append(refs, header.Ref())
	}
	return refs
}

func (h *history) markPurged(ctx context.Context, kind format.Kind, items []*item) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.askedAbout += len(items)
	limit := 2*h.askedAbout + sparePurged
	if len(h.purged) > limit {
		clear(h.purged)
	}
	unknown := map[uint64]*item{}
	var ids []int64
	for _, it := range items {
		hash := it.Ref().Hash(kind)
		_, it.purged = h.purged[hash]
		if !it.purged {
			unknown[hash] = it
			ids = append(ids, it.Source.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	slices.Sort(ids)
	return h.archive.EachReceiptListing(ctx, kind, ids, 0, func(receipt *format.Receipt) error {
		for _, listedKind := range []format.Kind{format.KindNode, format.KindRelationship} {
			for _, ref := range receipt.Refs(listedKind) {
				hash := ref.Hash(listedKind)
				if it := unknown[hash]; it != nil {
					it.purged = true
				}
				if len(h.purged) <= limit+sparePurged {
					h.purged[hash] = struct{}{}
				}
			}
		}
		return nil
	})
}

// lastOccupants returns the version that was last read under each of these ids of a store.
func (h *history) lastOccupants(
	ctx context.Context, kind format.Kind, store format.Store, ids []int64,
) (map[int64]format.Header, error) {
	headers, err := h.archive.HeadersAt(ctx, kind, store, ids)
	if err != nil {
		return nil, err
	}
	last := make(map[int64]format.Header, len(headers))
	for id, versions := range headers {
		last[id] = slices.MaxFunc(versions, format.Header.Compare)
	}
	return last, nil
}
