package purge

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

// findProtected returns those of the holders' entities of which a protected run wrote a version, in whichever store.
func (p *Purger) findProtected(
	ctx context.Context, kind format.Kind, held []format.Header,
) (map[format.Entity]bool, error) {
	if len(p.Protected) == 0 {
		return nil, nil
	}
	protected := map[format.Entity]bool{}
	var revised []format.Entity
	for _, holder := range held {
		if p.Protected[holder.Run] {
			protected[holder.Entity] = true
		} else if holder.Revision > 1 {
			revised = append(revised, holder.Entity)
		}
	}

	if len(revised) > 0 {
		versions, err := p.archive.HeadersOfWrittenBy(ctx, kind, revised, slices.Collect(maps.Keys(p.Protected)))
		if err != nil {
			return nil, err
		}
		for _, version := range versions {
			protected[version.Entity] = true
		}
	}
	if !p.Copier.Writer.OtherStores {
		return protected, nil
	}
	return protected, p.protectEqualOfOtherStores(ctx, kind, held, protected)
}

// protectEqualOfOtherStores adds the holders that equal what a protected run wrote in a store that was rebuilt since.
// Without a key those are new entities, yet the user has asked to keep them.
func (p *Purger) protectEqualOfOtherStores(
	ctx context.Context, kind format.Kind, held []format.Header, protected map[format.Entity]bool,
) error {
	keys := make([]format.Hash, len(held))
	for i, holder := range held {
		keys[i] = holder.SearchKey()
	}
	versions, err := p.archive.HeadersWithKeys(ctx, kind, keys)
	if err != nil {
		return err
	}

	restored := map[format.Digest]bool{}
	for _, version := range versions {
		if p.Protected[version.Run] && version.Source.Store != p.store {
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
