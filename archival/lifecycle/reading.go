package lifecycle

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// eachPageOfRelationships passes visit every version of a relationship that ends on one of the nodes. It may repeat
// some.
func eachPageOfRelationships(
	ctx context.Context, archive archival.Remover, nodes entitySet, visit func([]archival.StoredVersion) error,
) error {
	endsElsewhere := func(version archival.StoredVersion) bool { return !nodes.hasEnd(&version.Document) }
	for batch := range nodes.batches() {
		err := archive.EachStoredRelationshipOf(ctx, batch, func(page []archival.StoredVersion) error {
			return visit(slices.DeleteFunc(page, endsElsewhere))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// eachRelationshipOf is eachPageOfRelationships for a visitor that takes one version at a time.
func eachRelationshipOf(
	ctx context.Context, archive archival.Remover, nodes entitySet, visit func(*archival.StoredVersion),
) error {
	return eachPageOfRelationships(ctx, archive, nodes, func(page []archival.StoredVersion) error {
		for i := range page {
			visit(&page[i])
		}
		return nil
	})
}

// eachHistory passes visit the versions of each of the nodes, a batch at a time. No list of them is empty.
func eachHistory(
	ctx context.Context, archive archival.Versions, nodes entitySet, visit func([][]format.Header) error,
) error {
	for batch := range nodes.batches() {
		versions, err := archive.HeadersOf(ctx, format.KindNode, batch)
		if err != nil {
			return err
		}
		histories := make([][]format.Header, 0, len(batch))
		for _, node := range batch {
			if len(versions[node]) > 0 {
				histories = append(histories, versions[node])
			}
		}
		if err := visit(histories); err != nil {
			return err
		}
	}
	return nil
}

// readDueEnds returns the newest due version of each end in a page. A relationship may record an earlier time of one.
func readDueEnds(
	ctx context.Context, archive archival.Versions, page []archival.StoredVersion,
) (map[format.Entity]format.Header, error) {
	ends := entitySet{}
	for i := range page {
		if page[i].Kind == format.KindRelationship {
			ends.addEnds(&page[i].Document)
		}
	}
	due := map[format.Entity]format.Header{}
	err := eachHistory(ctx, archive, ends, func(histories [][]format.Header) error {
		for _, versions := range histories {
			due[versions[0].Entity] = format.NewestDue(versions)
		}
		return nil
	})
	return due, err
}
