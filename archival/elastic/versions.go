package elastic

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// ReadVersions passes visit each of the named versions once, proven against its digest, a page at a time. It fails if
// one is missing or damaged.
func (a *Archive) ReadVersions(ctx context.Context, kind format.Kind, refs []format.Ref, visit func([]archival.Version) error) error {
	missing, err := a.FindVersions(ctx, kind, refs, visit)
	if err == nil && len(missing) > 0 {
		return fmt.Errorf("a document of %s, which run %s wrote, is missing or damaged; `coldgraph verify` lists all damage", missing[0].Entity, missing[0].Run)
	}
	return err
}

// FindVersions is ReadVersions for a caller that can do without some. It returns those that are missing or damaged.
func (a *Archive) FindVersions(ctx context.Context, kind format.Kind, refs []format.Ref, visit func([]archival.Version) error) ([]format.Ref, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	wanted, runs := make(map[format.Ref]bool, len(refs)), map[int64]bool{}
	for _, ref := range refs {
		wanted[ref], runs[int64(ref.Run)] = true, true
	}
	filter := And(Among(format.IDsOf(refs)), Terms(Run, slices.Collect(maps.Keys(runs))...))
	err := a.EachPage(ctx, kind, filter, func(page []archival.Version) error {
		named := page[:0]
		for _, version := range page {
			if wanted[version.Ref()] {
				delete(wanted, version.Ref())
				named = append(named, version)
			}
		}
		return visit(named)
	})
	return slices.Collect(maps.Keys(wanted)), err
}

// EachPage passes visit the intact documents of a selection. After a passing failure it sees some of them again.
func (a *Archive) EachPage(ctx context.Context, kind format.Kind, filter Filter, visit func([]archival.Version) error) error {
	parts, err := a.Parts(ctx, kind, filter)
	for i := 0; i < len(parts) && err == nil; i++ {
		var refused error // never a reason to read again
		err = Retry(ctx, func() error {
			err := a.Read(ctx, parts[i], func(hits []Hit) error {
				page := make([]archival.Version, 0, len(hits))
				for _, hit := range hits {
					if document, err := hit.Document(); err == nil {
						page = append(page, archival.Version{Index: hit.Index, Document: document})
					}
				}
				refused = visit(page)
				return refused
			})
			if refused != nil {
				return nil
			}
			return err
		})
		err = cmp.Or(refused, err)
	}
	return err
}

// AnyVersionOf selects every version of these entities, and some others besides.
func AnyVersionOf(entities []format.Entity) Filter {
	origins := make([]int64, len(entities))
	for i, entity := range entities {
		origins[i] = entity.ID
	}
	return VersionsOf(origins...)
}

// HeadersOf returns the stamps of these entities, and of others that began under the same ids.
func (a *Archive) HeadersOf(ctx context.Context, kind format.Kind, entities []format.Entity) (map[format.Entity][]format.Header, error) {
	if len(entities) == 0 {
		return nil, nil
	}
	stamps, err := a.Headers(ctx, kind, AnyVersionOf(entities))
	versions := make(map[format.Entity][]format.Header, len(entities))
	for _, stamp := range stamps {
		versions[stamp.Entity] = append(versions[stamp.Entity], stamp)
	}
	return versions, err
}

// Sources lists the stores that the archive was filled from.
func (a *Archive) Sources(ctx context.Context) ([]format.Store, error) {
	var definitions []storeDefinitions
	_, err := a.Load(ctx, definitionsID, &definitions)
	stores := make([]format.Store, len(definitions))
	for i, d := range definitions {
		stores[i] = d.Store
	}
	return slices.DeleteFunc(stores, func(store format.Store) bool { return store == format.ImportedStore }), err
}

// HeadersAt returns, by id, every version that was read under these ids of a store.
func (a *Archive) HeadersAt(
	ctx context.Context, kind format.Kind, store format.Store, ids []int64,
) (map[int64][]format.Header, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	headers, err := a.Headers(ctx, kind, Among(ids))
	byID := make(map[int64][]format.Header, min(len(ids), len(headers)))
	for i, header := range headers {
		if header.Source.Store != store {
			continue
		}
		id := header.Source.ID
		if byID[id] == nil {
			// Nearly every id has one version, which then needs no allocation of its own.
			byID[id] = headers[i : i+1 : i+1]
		} else {
			byID[id] = append(byID[id], header)
		}
	}
	return byID, err
}

// HeadersWithKeys returns the versions that have one of these search keys.
func (a *Archive) HeadersWithKeys(ctx context.Context, kind format.Kind, keys []format.Hash) ([]format.Header, error) {
	return a.Headers(ctx, kind, withSearchKeys(keys))
}

// withSearchKeys selects the documents that have one of these search keys.
func withSearchKeys(keys []format.Hash) Filter {
	terms := make([]int64, len(keys))
	for i, key := range keys {
		terms[i] = key.Term()
	}
	return Terms(Key, terms...)
}

// IntactVersions returns those of the named versions that are neither missing nor damaged, in any order.
func (a *Archive) IntactVersions(ctx context.Context, kind format.Kind, refs []format.Ref) ([]archival.Version, error) {
	var versions []archival.Version
	_, err := a.FindVersions(ctx, kind, refs, func(page []archival.Version) error {
		versions = append(versions, page...)
		return nil
	})
	return versions, err
}

// EachRelationshipOf passes visit every version of the relationships that end on these nodes, and some others besides.
func (a *Archive) EachRelationshipOf(
	ctx context.Context, nodes []format.Entity, visit func([]archival.Version) error,
) error {
	if len(nodes) == 0 {
		return nil
	}
	origins := make([]int64, len(nodes))
	for i, node := range nodes {
		origins[i] = node.ID
	}
	return a.EachPage(ctx, format.KindRelationship, Terms(Ends, origins...), visit)
}

// EachRevisionSince passes visit what this run and later ones wrote, less the first version of each entity.
func (a *Archive) EachRevisionSince(
	ctx context.Context, kind format.Kind, run format.RunID, visit func([]archival.Version) error,
) error {
	return a.EachPage(ctx, kind, And(Since(run), Has(Revised)), visit)
}
