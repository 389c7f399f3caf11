package runs

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

// tieAndCreate makes unseen entries versions of what other stores held. Ties are made one batch at a time, and are
// visible before the next, so that two live nodes never claim one entity.
func (w *Writer) tieAndCreate(ctx context.Context, batch *Batch, fresh, unseen []*Item) error {
	ties, err := w.findTies(ctx, unseen)
	if err != nil {
		return err
	}
	if len(ties) == 0 {
		return w.create(ctx, batch, fresh)
	}
	w.tying.Lock()
	defer w.tying.Unlock()
	if ties, err = w.findTies(ctx, unseen); err != nil {
		return err
	}
	for entry, holder := range ties {
		entry.Supersede(holder, w.Run)
	}
	if err := w.create(ctx, batch, fresh); err != nil {
		return err
	}
	return w.Archive.Refresh(ctx)
}

// searchKeys are what the archive may know an entry by. A node without a key has none: equal content would be a guess.
func searchKeys(entry *Item) []format.Hash {
	switch {
	case entry.Kind == format.KindRelationship:
		return linkKeys(entry)
	case entry.Key.IsZero():
		return nil
	}
	return []format.Hash{entry.SearchKey(), entry.Digest.Short()} // the second finds what was copied before it had a key
}

func (w *Writer) findTies(ctx context.Context, unseen []*Item) (map[*Item]format.Header, error) {
	live, err := w.unpurged(ctx, unseen)
	ties, taken := map[*Item]format.Header{}, map[format.Entity]bool{}
	for _, entry := range unseen {
		var candidates []format.Header
		for _, key := range searchKeys(entry) {
			candidates = append(candidates, live[key]...)
		}
		// Parallel relationships with equal content cannot be told apart, so any of them will do.
		if entry.Kind != format.KindRelationship && len(candidates) != 1 {
			continue
		}
		free := func(s format.Header) bool { return s.Source.Store != entry.Source.Store && !taken[s.Entity] }
		if i := slices.IndexFunc(candidates, free); i >= 0 {
			ties[entry], taken[candidates[i].Entity] = candidates[i], true
		}
	}
	return ties, err
}

// unpurged returns, by search key, the newest versions of the entities that may be one of these entries.
func (w *Writer) unpurged(ctx context.Context, entries []*Item) (map[format.Hash][]format.Header, error) {
	var terms []format.Hash
	for _, entry := range entries {
		for _, key := range searchKeys(entry) {
			terms = append(terms, key)
		}
	}
	stamps, err := w.Archive.HeadersWithKeys(ctx, entries[0].Kind, terms)
	if err != nil {
		return nil, err
	}
	newest := format.Occupants(stamps)
	purged, err := w.Archive.Purged(ctx, newest)
	live := map[format.Hash][]format.Header{}
	for _, stamp := range newest {
		if purged[stamp.Ref()] == 0 {
			live[stamp.SearchKey()] = append(live[stamp.SearchKey()], stamp)
		}
	}
	return live, err
}
