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
	if len(refs) == 0 {
		return nil
	}
	wanted, runs := make(map[format.Ref]bool, len(refs)), map[int64]bool{}
	for _, ref := range refs {
		wanted[ref], runs[int64(ref.Run)] = true, true
	}
	parts, err := a.Parts(ctx, kind, And(Among(idsOf(refs)), Terms(Run, slices.Collect(maps.Keys(runs))...)))
	for i := 0; i < len(parts) && err == nil; i++ {
		var refused error // never a reason to read again
		err = Retry(ctx, func() error {
			err := a.Read(ctx, parts[i], func(hits []Hit) error {
				page := make([]Version, 0, len(hits))
				for _, hit := range hits {
					if document, err := hit.Document(); err == nil && wanted[document.Ref()] {
						delete(wanted, document.Ref())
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
	for ref := range wanted {
		return cmp.Or(err, fmt.Errorf("a document of %s, which run %s wrote, is missing or damaged; `coldgraph verify` lists all damage", ref.Entity, ref.Run))
	}
	return err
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
