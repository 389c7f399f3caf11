package upgrade

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// lookUpSize is how many entities, or documents, one look-up asks for.
const lookUpSize = 1000

// A version is a stored header, and the batches whose receipts list it, oldest first.
type version struct {
	*format.Header
	purges []format.Marker
}

func (v *version) isPurged() bool { return len(v.purges) > 0 }

func oldestFirst(a, b *version) int { return a.Compare(*b.Header) }

// A lineage is all that is stored as one entity, oldest first.
type lineage []*version

// A window has the lineages of the entities that were ever read under some ids. Only what lies under those is decided.
type window struct {
	archival.IDWindow
	kind     format.Kind
	lineages map[format.Entity]lineage
	// under has the versions of each id in the window, oldest first.
	under map[format.SourceID][]*version
}

func (u *upgrader) readWindow(ctx context.Context, kind format.Kind, ids archival.IDWindow) (*window, error) {
	headers, err := u.archive.HeadersInWindow(ctx, kind, ids)
	if err != nil {
		return nil, err
	}
	// An entity that began under another id has more versions than the window shows.
	var incomplete []format.Entity
	headers = slices.DeleteFunc(headers, func(header format.Header) bool {
		if !ids.Has(header.Entity.ID) {
			incomplete = append(incomplete, header.Entity)
		}
		return !ids.Has(header.Entity.ID)
	})
	others, err := u.headersOf(ctx, kind, incomplete)
	if err != nil {
		return nil, err
	}

	w := &window{IDWindow: ids, kind: kind, under: map[format.SourceID][]*version{}}
	w.lineages, err = u.lineagesOf(ctx, kind, append(headers, others...), ids)
	if err != nil {
		return nil, err
	}
	for _, versions := range w.lineages {
		for _, v := range versions {
			if ids.Has(v.Source.ID) {
				w.under[v.Source] = append(w.under[v.Source], v)
			}
		}
	}
	for _, versions := range w.under {
		slices.SortFunc(versions, oldestFirst)
	}
	return w, nil
}

// headersOf returns every version of exactly these entities. It reorders them.
func (u *upgrader) headersOf(ctx context.Context, kind format.Kind, entities []format.Entity) ([]format.Header, error) {
	slices.SortFunc(entities, format.Entity.Compare)
	var headers []format.Header
	for batch := range slices.Chunk(slices.Compact(entities), lookUpSize) {
		found, err := u.archive.HeadersOf(ctx, kind, batch)
		if err != nil {
			return nil, err
		}
		for _, entity := range batch {
			headers = append(headers, found[entity]...)
		}
	}
	return headers, nil
}

// lineagesOf groups headers by entity, and adds what the receipts say of them. mostIn is as for purgesOf.
func (u *upgrader) lineagesOf(
	ctx context.Context, kind format.Kind, headers []format.Header, mostIn archival.IDWindow,
) (map[format.Entity]lineage, error) {
	purges, err := u.purgesOf(ctx, kind, headers, mostIn)
	if err != nil {
		return nil, err
	}
	lineages := make(map[format.Entity]lineage, len(headers))
	for i := range headers {
		header := &headers[i]
		stored := &version{Header: header, purges: purges[header.Ref()]}
		lineages[header.Entity] = append(lineages[header.Entity], stored)
	}
	for entity, versions := range lineages {
		slices.SortFunc(versions, oldestFirst)
		// A run that was killed may have written two documents under one name. They stay together.
		lineages[entity] = slices.CompactFunc(versions, func(a, b *version) bool { return a.Ref() == b.Ref() })
	}
	return lineages, nil
}

// purgesOf returns the batches whose receipts list each of these versions, oldest first. mostIn may name a window that
// has most of their ids, which makes the search cheaper.
func (u *upgrader) purgesOf(
	ctx context.Context, kind format.Kind, headers []format.Header, mostIn archival.IDWindow,
) (map[format.Ref][]format.Marker, error) {
	if len(headers) == 0 {
		return nil, nil
	}
	purges := make(map[format.Ref][]format.Marker, len(headers))
	var others []int64
	for i := range headers {
		purges[headers[i].Ref()] = nil
		if id := headers[i].Source.ID; !mostIn.Has(id) {
			others = append(others, id)
		}
	}
	err := u.archive.EachReceiptInWindow(ctx, kind, mostIn, others, func(receipt *format.Receipt) error {
		for _, ref := range receipt.Refs(kind) {
			if earlier, isWanted := purges[ref]; isWanted {
				purges[ref] = append(earlier, receipt.Position())
			}
		}
		return nil
	})
	for batches := range maps.Values(purges) {
		slices.SortFunc(batches, format.Marker.Compare)
	}
	return purges, err
}

// lastRevisionUnder returns the highest revision that a run wrote under an id of the window, or zero.
func (w *window) lastRevisionUnder(id format.SourceID, run format.RunID) (last int64) {
	for _, v := range w.under[id] {
		if v.Run == run {
			last = max(last, v.Revision)
		}
	}
	return last
}

// documentsOf reads a few versions whole. It leaves out those that are damaged.
func (u *upgrader) documentsOf(
	ctx context.Context, kind format.Kind, refs []format.Ref,
) (map[format.Ref]*format.Document, error) {
	versions, err := u.archive.IntactVersions(ctx, kind, refs)
	documents := make(map[format.Ref]*format.Document, len(versions))
	for i := range versions {
		documents[versions[i].Ref()] = &versions[i].Document
	}
	return documents, err
}
