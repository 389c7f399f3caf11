package rangeread

import (
	"context"
	"fmt"
	"strings"

	"github.com/coldgraph/coldgraph/archival"
)

// A scope is a query together with the archive that it is put to.
type scope struct {
	archive   archival.Archive
	query     Query
	selection archival.Range // the query as the archive takes it, with the archive's indices
}

// openScope makes all that was written visible, and fails if a part of the archive cannot be read.
func openScope(ctx context.Context, archive archival.Archive, query Query) (scope, error) {
	if err := archive.CheckHealth(ctx); err != nil {
		return scope{}, err
	}
	if err := checkNoIndexLost(ctx, archive); err != nil {
		return scope{}, err
	}
	if err := archive.Refresh(ctx); err != nil {
		return scope{}, err
	}
	indices, err := archive.Indices(ctx)
	if err != nil {
		return scope{}, err
	}
	return scope{archive: archive, query: query, selection: query.toRange(indices)}, nil
}

func checkNoIndexLost(ctx context.Context, catalog archival.Catalog) error {
	lost, err := catalog.LostIndices(ctx)
	if err != nil || len(lost) == 0 {
		return err
	}
	return fmt.Errorf("the archive has lost the index %s, so any range may be incomplete; restore it from a backup",
		strings.Join(lost, ", "))
}
