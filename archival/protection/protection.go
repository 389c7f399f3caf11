// Package protection finds the entities that a restore has protected from the purge. Users know that as the hold.
package protection

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// A Finder knows the runs whose entities no purge may delete yet.
type Finder struct {
	Archive archival.Versions
	Runs    map[format.RunID]bool
	Store   format.Store // of the source
	// OtherStores says that the archive also holds what came from elsewhere.
	OtherStores bool
}

// Among takes the newest versions of live entities, and returns those entities of which a protected run wrote a
// version, in whichever store.
func (f Finder) Among(ctx context.Context, kind format.Kind, held []format.Header) (map[format.Entity]bool, error) {
	if len(f.Runs) == 0 {
		return nil, nil
	}
	protected := map[format.Entity]bool{}
	var revised []format.Entity
	for _, holder := range held {
		if f.Runs[holder.Run] {
			protected[holder.Entity] = true
		} else if holder.Revision > 1 {
			revised = append(revised, holder.Entity)
		}
	}

	if len(revised) > 0 {
		versions, err := f.Archive.HeadersOfWrittenBy(ctx, kind, revised, slices.Collect(maps.Keys(f.Runs)))
		if err != nil {
			return nil, err
		}
		for _, version := range versions {
			protected[version.Entity] = true
		}
	}
	if !f.OtherStores {
		return protected, nil
	}
	return protected, f.addEqualOfOtherStores(ctx, kind, held, protected)
}

// addEqualOfOtherStores adds the holders that equal what a protected run wrote in a store that was rebuilt since.
// Without a key those are new entities, yet the user has asked to keep them.
func (f Finder) addEqualOfOtherStores(
	ctx context.Context, kind format.Kind, held []format.Header, protected map[format.Entity]bool,
) error {
	keys := make([]format.Hash, len(held))
	for i, holder := range held {
		keys[i] = holder.SearchKey()
	}
	versions, err := f.Archive.HeadersWithKeys(ctx, kind, keys)
	if err != nil {
		return err
	}

	restored := map[format.Digest]bool{}
	for _, version := range versions {
		if f.Runs[version.Run] && version.Source.Store != f.Store {
			restored[version.Digest] = true
		}
	}
	for _, holder := range held {
		if restored[holder.Digest] {
			protected[holder.Entity] = true
		}
	}
	return nil
}
