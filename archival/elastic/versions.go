package elastic

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A Version is a document, and the index that holds it.
type Version struct {
	Index string
	format.Document
}

// ReadVersions passes visit each of the named versions once, proven against its digest, a page at a time. It fails if
// one is missing or damaged.
func (a *Archive) ReadVersions(ctx context.Context, kind format.Kind, refs []format.Ref, visit func([]Version) error) error {
	missing, err := a.FindVersions(ctx, kind, refs, visit)
	if err == nil && len(missing) > 0 {
		return fmt.Errorf("a document of %s, which run %s wrote, is missing or damaged; `coldgraph verify` lists all damage", missing[0].Entity, missing[0].Run)
	}
	return err
}

// FindVersions is ReadVersions for a caller that can do without some. It returns those that are missing or damaged.
func (a *Archive) FindVersions(ctx context.Context, kind format.Kind, refs []format.Ref, visit func([]Version) error) ([]format.Ref, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	wanted, runs := make(map[format.Ref]bool, len(refs)), map[int64]bool{}
	for _, ref := range refs {
		wanted[ref], runs[int64(ref.Run)] = true, true
	}
	filter := And(Among(format.IDsOf(refs)), Terms(Run, slices.Collect(maps.Keys(runs))...))
	err := a.EachPage(ctx, kind, filter, func(page []Version) error {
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
func (a *Archive) EachPage(ctx context.Context, kind format.Kind, filter Filter, visit func([]Version) error) error {
	parts, err := a.Parts(ctx, kind, filter)
	for i := 0; i < len(parts) && err == nil; i++ {
		var refused error // never a reason to read again
		err = Retry(ctx, func() error {
			err := a.Read(ctx, parts[i], func(hits []Hit) error {
				page := make([]Version, 0, len(hits))
				for _, hit := range hits {
					if document, err := hit.Document(); err == nil {
						page = append(page, Version{hit.Index, document})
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
