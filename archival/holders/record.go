package holders

import (
	"context"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/idset"
)

// RecordID is the id of the record in the archive's state. Whoever renames documents must Forget it.
const RecordID = "unpurged"

// A record sums up the documents and the receipts of the runs up to one. Its JSON is stored.
type record struct {
	Store   format.Store `json:"store"`
	Through format.RunID `json:"through,omitzero"`
	// Documents counts all that those runs wrote. Another count shows that some were lost, or came back from a backup.
	Documents int64 `json:"documents"`
	// Unpurged has those of their versions that were read in the store, are outside the context, and were not purged.
	// It may still have some that have ended.
	Unpurged archival.PerKind[archival.VersionSet] `json:"unpurged"`

	// Tidied is the last run up to which every superseded version is known to have its ending.
	Tidied format.RunID `json:"tidied,omitzero"`
	// Confirmed has the ids whose holders the run ConfirmedBy has found in the source, so that it can be resumed.
	ConfirmedBy format.RunID                 `json:"confirmed_by,omitzero"`
	Confirmed   archival.PerKind[*idset.Set] `json:"confirmed"`
}

func newRecord(store format.Store) record {
	return record{Store: store, Unpurged: archival.NewVersionSets(), Confirmed: newIDSets()}
}

func newIDSets() archival.PerKind[*idset.Set] {
	return archival.PerKind[*idset.Set]{Nodes: &idset.Set{}, Relationships: &idset.Set{}}
}

// Forget empties the record, so that the next run computes it anew.
func Forget(ctx context.Context, state archival.State) error {
	return archival.Update(ctx, state, RecordID, "", func(*struct{}) bool { return true })
}

// NoteRemoved takes versions out of the record whose documents were removed, which spares the next run computing it
// anew. If it is called twice, the record no longer fits the archive, and is computed anew all the same.
func NoteRemoved(ctx context.Context, state archival.State, removed archival.PerKind[archival.VersionSet]) error {
	stored := newRecord(0)
	etag, err := state.Load(ctx, RecordID, &stored)
	if err != nil || stored.Through == 0 {
		return err
	}
	for _, kind := range bothKinds {
		versions := *removed.Of(kind)
		stored.Unpurged.Of(kind).RemoveAll(versions)
		stored.Documents -= versions.Len() - versions.CountAfter(stored.Through)
	}
	_, err = state.Save(ctx, archival.Record{ID: RecordID, At: time.Now(), Body: &stored}, etag)
	return err
}

// load reads the record, and forgets what no longer fits the archive.
func (h *Holders) load(ctx context.Context) error {
	stored := newRecord(h.store)
	etag, err := h.archive.Load(ctx, RecordID, &stored)
	if err != nil {
		return err
	}
	h.etag = etag
	if stored.ConfirmedBy != h.run {
		stored.Confirmed = newIDSets()
	}

	fits := stored.Store == h.store && stored.Through < h.run
	if fits && stored.Through != 0 {
		documents, err := h.countThrough(ctx, stored.Through)
		if err != nil {
			return err
		}
		fits = documents == stored.Documents
	}
	h.record = stored
	if !fits {
		h.record = newRecord(h.store)
		h.Tidied = stored.Tidied
	}
	return nil
}

// Save stores what the run needs in order to be resumed. No other method may be running.
func (h *Holders) Save(ctx context.Context) (err error) {
	h.ConfirmedBy = h.run
	h.etag, err = h.archive.Save(ctx, archival.Record{ID: RecordID, At: time.Now(), Body: &h.record}, h.etag)
	return err
}

func (h *Holders) countThrough(ctx context.Context, run format.RunID) (int64, error) {
	counts, err := h.archive.CountWrittenBefore(ctx, run+1)
	return counts.Total(), err
}
