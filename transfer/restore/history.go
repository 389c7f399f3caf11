package restore

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
)

// spareReceipts is how many purged versions are remembered beyond twice those asked for.
const spareReceipts = 1 << 20

// A history says what has happened to an entity since the version that a range shows.
type history struct {
	archive *elastic.Archive

	mutex sync.Mutex
	// A receipt lists entities of many pages, so all that it lists is remembered, as hashes.
	purged map[uint64]struct{}
	asked  int
	met    map[format.RunID]int64 // the later versions that were seen, by run
}

func newHistory(archive *elastic.Archive) *history {
	return &history{archive: archive, purged: map[uint64]struct{}{}, met: map[format.RunID]int64{}}
}

// update gives each parcel its entity's newest version, decoded, and says whether a purge deleted that. An older one
// would take the place of the last edit.
func (h *history) update(ctx context.Context, parcels []*parcel) error {
	kind, byEntity, newer := parcels[0].Kind, make(map[format.Entity]*parcel, len(parcels)), map[format.Entity]format.Header{}
	for _, p := range parcels {
		byEntity[p.Entity] = p
	}
	origins := each(parcels, func(p *parcel) int64 { return p.Entity.ID })
	stamps, err := h.archive.Headers(ctx, kind, elastic.And(elastic.Has(elastic.Revised), elastic.VersionsOf(origins...)))
	if err != nil {
		return err
	}
	h.mutex.Lock()
	for _, stamp := range stamps {
		if p := byEntity[stamp.Entity]; p != nil {
			if h.met[stamp.Run]++; stamp.Compare(p.Header) > 0 && stamp.Compare(newer[stamp.Entity]) > 0 {
				newer[stamp.Entity] = stamp
			}
		}
	}
	h.mutex.Unlock()
	var refs []format.Ref
	for stamp := range maps.Values(newer) {
		refs = append(refs, stamp.Ref())
	}
	err = h.archive.ReadVersions(ctx, kind, refs, func(page []archival.Version) error {
		for _, version := range page {
			p := byEntity[version.Entity]
			if p.Start.Entity != version.Start.Entity || p.End.Entity != version.End.Entity {
				p.conflict = "a later run archived it with another end; restore that run, or the range that holds it now"
			}
			p.Version = version
		}
		return nil
	})
	for i := 0; i < len(parcels) && err == nil; i++ {
		err = parcels[i].decode()
	}
	if err != nil {
		return err
	}
	return h.markPurged(ctx, kind, parcels)
}

func (h *history) markPurged(ctx context.Context, kind format.Kind, parcels []*parcel) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.asked += len(parcels); len(h.purged) > 2*h.asked+spareReceipts {
		clear(h.purged)
	}
	unknown := map[uint64]*parcel{}
	var ids []int64
	for _, p := range parcels {
		hash := p.Ref().Hash(kind)
		if _, p.purged = h.purged[hash]; !p.purged {
			unknown[hash], ids = p, append(ids, p.Source.ID)
		}
	}
	if slices.Sort(ids); len(ids) == 0 {
		return nil
	}
	return elastic.Retry(ctx, func() error {
		return h.archive.Receipts(ctx, elastic.Naming(kind, ids...), func(receipt *format.Receipt) error {
			for _, listed := range []format.Kind{format.KindDueNode, format.KindRelationship} {
				for _, ref := range receipt.Refs(listed) {
					hash := ref.Hash(listed)
					if p := unknown[hash]; p != nil {
						p.purged = true
					}
					if len(h.purged) <= 2*h.asked+2*spareReceipts {
						h.purged[hash] = struct{}{}
					}
				}
			}
			return nil
		})
	})
}

// holders returns the entity that was last seen under each of these ids of a store.
func (h *history) holders(ctx context.Context, kind format.Kind, store format.Store, ids []int64) (map[int64]format.Header, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	stamps, err := h.archive.Headers(ctx, kind, elastic.Among(ids))
	latest := map[int64]format.Header{}
	for _, stamp := range stamps {
		if stamp.Source.Store == store && stamp.Compare(latest[stamp.Source.ID]) > 0 {
			latest[stamp.Source.ID] = stamp
		}
	}
	return latest, err
}
