package holders

import (
	"context"
	"sync"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/idset"
)

// Holders answers for one run, which has the lease. It is safe for concurrent use.
type Holders struct {
	archive     archival.Archive
	store       format.Store
	run         format.RunID
	otherStores bool
	etag        archival.ETag

	mutex sync.Mutex // guards purged, and the sets of the record
	record
	// purged has what the run itself has purged.
	purged archival.PerKind[archival.VersionSet]
}

// Options say for whom Open works.
type Options struct {
	Archive archival.Archive
	Store   format.Store
	Run     format.RunID
	// OtherStores says that the archive also holds what came from elsewhere.
	OtherStores bool
}

// Open takes in what earlier runs have written and purged, however they ended. The archive must have been refreshed.
func Open(ctx context.Context, options Options) (*Holders, error) {
	h, err := OpenToRead(ctx, options)
	if err != nil {
		return nil, err
	}
	return h, h.endSuperseded(ctx)
}

// OpenToRead is Open for a caller without the lease, which only looks up holders. It writes nothing.
func OpenToRead(ctx context.Context, options Options) (*Holders, error) {
	h := &Holders{archive: options.Archive, store: options.Store, run: options.Run, otherStores: options.OtherStores}
	err := h.load(ctx)
	if err != nil {
		return nil, err
	}
	if err := h.fold(ctx, h.run-1); err != nil {
		return nil, err
	}
	h.purged, err = h.readReceipts(ctx, h.run-1, h.run)
	return h, err
}

// ForImport returns the Holders of an import. No purge deletes what is in its store, so it needs no record.
func ForImport(archive archival.Archive, run format.RunID) *Holders {
	store := format.ImportedStore
	return &Holders{
		archive: archive,
		store:   store,
		run:     run,
		record:  newRecord(store),
		purged:  archival.NewVersionSets(),
	}
}

// Close folds the run into the record, and saves that. The run must not write any more documents or receipts.
func (h *Holders) Close(ctx context.Context) error {
	if err := h.fold(ctx, h.run); err != nil {
		return err
	}
	h.Tidied = h.run
	h.Confirmed = newIDSets()
	return h.Save(ctx)
}

// NotePurged takes in a receipt that the run has just stored.
func (h *Holders) NotePurged(receipt *format.Receipt) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	addReceipt(h.purged, receipt)
}

// An Occupancy is what the archive has under one id of the source.
type Occupancy struct {
	// Holder is zero if there is none.
	Holder format.Header
	// IsShared says that an earlier version under the id has not ended yet.
	IsShared bool
	// LastRevision is the highest that the run at hand has written under the id, or zero.
	LastRevision int64
}

// A View looks up holders as if the run had purged nothing since the View was made.
type View struct {
	holders *Holders
	purged  archival.PerKind[archival.VersionSet]
}

// View is for a caller that reads the source first, and the archive later, while the purge goes on.
func (h *Holders) View() View {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	purged := archival.PerKind[archival.VersionSet]{
		Nodes:         h.purged.Nodes.Clone(),
		Relationships: h.purged.Relationships.Clone(),
	}
	return View{holders: h, purged: purged}
}

// At returns the occupancy of these ids. It may leave out one that has none, and add others.
func (h *Holders) At(ctx context.Context, kind format.Kind, ids []int64) (map[int64]Occupancy, error) {
	return View{holders: h, purged: h.purged}.At(ctx, kind, ids)
}

// At returns the occupancy of these ids, as Holders.At does, but ignores purges since the View was made.
func (v View) At(ctx context.Context, kind format.Kind, ids []int64) (map[int64]Occupancy, error) {
	h := v.holders
	headers, err := h.archive.HoldersAt(ctx, kind, ids, h.queryFor(kind, ids), h.run)
	if err != nil {
		return nil, err
	}

	h.mutex.Lock()
	defer h.mutex.Unlock()
	byID := make(map[int64]Occupancy, min(len(ids), len(headers)))
	for i := range headers {
		header := &headers[i]
		if header.Source.Store != h.store {
			continue
		}
		occupancy := byID[header.Source.ID]
		if header.Run == h.run {
			occupancy.LastRevision = max(occupancy.LastRevision, header.Revision)
		}
		if v.isLive(header) {
			occupancy.add(header)
		}
		byID[header.Source.ID] = occupancy
	}
	return byID, nil
}

func (o *Occupancy) add(header *format.Header) {
	if !o.Holder.IsZero() {
		o.IsShared = true
	}
	if header.Compare(o.Holder) > 0 {
		o.Holder = *header
	}
}

func (h *Holders) queryFor(kind format.Kind, ids []int64) archival.HolderQuery {
	var wanted idset.Set
	for _, id := range ids {
		wanted.Add(id)
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return archival.HolderQuery{After: h.Through, Earlier: h.Unpurged.Of(kind).Under(&wanted)}
}

// isLive reports whether a version has neither ended nor been purged. The caller holds the mutex.
func (v View) isLive(version *format.Header) bool {
	h := v.holders
	switch {
	case !version.Ending.IsZero():
		return false
	case version.Context:
		return true
	case version.Run <= h.Through && !h.Unpurged.Of(version.Kind).Has(version.Ref()):
		return false
	}
	return !v.purged.Of(version.Kind).Has(version.Ref())
}

// IsLive reports whether a version has neither ended nor been purged. Of another store, only the context can be.
func (h *Holders) IsLive(version format.Header) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return (version.Context || version.Source.Store == h.store) && View{holders: h, purged: h.purged}.isLive(&version)
}
