package copier

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// Neo4j ids mean nothing across stores. So where the archive also holds another store, an entity that is new under its
// id is looked for by its key.

// matchAndCreate makes new entities versions of those that other stores held, where they match. Matches are made one
// batch at a time, and are visible before the next, so that two live nodes never claim one entity.
func (w *Writer) matchAndCreate(ctx context.Context, batch *Batch, newEntities []*Item) error {
	// Most batches have no match, and need not take turns.
	matches, err := w.findMatches(ctx, newEntities)
	if err != nil {
		return err
	}
	if len(matches) == 0 {
		return w.create(ctx, batch)
	}

	w.matching.Lock()
	defer w.matching.Unlock()
	matches, err = w.findMatches(ctx, newEntities)
	if err != nil {
		return err
	}
	for item, newest := range matches {
		item.supersede(newest, w.Run)
	}
	if err := w.create(ctx, batch); err != nil {
		return err
	}
	return w.Refresh(ctx)
}

// findMatches returns, for each item that has a match, the newest version of that entity.
func (w *Writer) findMatches(ctx context.Context, items []*Item) (map[*Item]format.Header, error) {
	byKey, err := w.candidatesByKey(ctx, items)
	if err != nil {
		return nil, err
	}
	matches := map[*Item]format.Header{}
	taken := map[format.Entity]bool{}
	for _, item := range items {
		var candidates []format.Header
		for _, key := range item.CrossStoreKeys() {
			candidates = append(candidates, byKey[key]...)
		}
		// A node must have one candidate. Parallel relationships with equal content cannot be told apart, so any will
		// do.
		if item.Kind != format.KindRelationship && len(candidates) != 1 {
			continue
		}
		free := slices.IndexFunc(candidates, func(candidate format.Header) bool {
			return candidate.Source.Store != item.Source.Store && !taken[candidate.Entity]
		})
		if free >= 0 {
			matches[item] = candidates[free]
			taken[candidates[free].Entity] = true
		}
	}
	return matches, nil
}

// candidatesByKey returns, by search key, the newest versions of the entities that may be one of these items.
func (w *Writer) candidatesByKey(ctx context.Context, items []*Item) (map[format.Hash][]format.Header, error) {
	var keys []format.Hash
	for _, item := range items {
		keys = append(keys, item.CrossStoreKeys()...)
	}
	headers, err := w.Archive.HeadersWithKeys(ctx, items[0].Kind, keys)
	if err != nil {
		return nil, err
	}
	newest := format.Occupants(headers)
	purged, err := w.Archive.Purged(ctx, newest)
	if err != nil {
		return nil, err
	}
	candidates := map[format.Hash][]format.Header{}
	for _, header := range newest {
		hadEnded, err := w.hadEndedInItsStore(ctx, header)
		if err != nil {
			return nil, err
		}
		if purged[header.Ref()] == 0 && !hadEnded {
			key := header.SearchKey()
			candidates[key] = append(candidates[key], header)
		}
	}
	return candidates, nil
}

// hadEndedInItsStore reports whether the application had deleted the entity, or given a node another key, before the
// store was rebuilt. An ending from a run on another store says only that no match has been found so far.
func (w *Writer) hadEndedInItsStore(ctx context.Context, newestWithKey format.Header) (bool, error) {
	ending := newestWithKey.Ending
	lostItsKey := ending.Cause == format.Superseded && newestWithKey.Kind != format.KindRelationship
	if !ending.IsGone() && !lostItsKey {
		return false, nil
	}
	store, err := w.storeOfRun(ctx, ending.Run)
	return store == newestWithKey.Source.Store, err
}

// storeOfRun returns the store that a run has read, or zero if its report is gone.
func (w *Writer) storeOfRun(ctx context.Context, run format.RunID) (format.Store, error) {
	if store, isKnown := w.storesOfRuns.Load(run); isKnown {
		return store.(format.Store), nil
	}
	report, err := runs.FindRun(ctx, w.Archive, run)
	if err != nil {
		return 0, err
	}
	var store format.Store
	if report != nil {
		store = format.StoreOf(report.Basis.Store)
	}
	w.storesOfRuns.Store(run, store)
	return store, nil
}
