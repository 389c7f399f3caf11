package archival

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
)

// Versions looks up which versions the archive holds. It reads only their headers, at a third of the cost of the
// documents, and so proves nothing about their content. Both kinds of node are always looked up together.
type Versions interface {
	// HeadersAt returns, by id, every version that was read under these ids of a store. It may add the ids between
	// them.
	HeadersAt(ctx context.Context, kind format.Kind, store format.Store, ids []int64) (map[int64][]format.Header, error)
	// HeadersOf returns every version of these entities. It may add others that began under the same ids.
	HeadersOf(
		ctx context.Context, kind format.Kind, entities []format.Entity,
	) (map[format.Entity][]format.Header, error)
	// HeadersOfWrittenBy is HeadersOf for what these runs wrote, and as one list.
	HeadersOfWrittenBy(
		ctx context.Context, kind format.Kind, entities []format.Entity, runs []format.RunID,
	) ([]format.Header, error)
	// RevisionsOf is HeadersOf without the first version of each entity, and as one list.
	RevisionsOf(ctx context.Context, kind format.Kind, entities []format.Entity) ([]format.Header, error)
	// HeadersWithKeys returns the versions that have one of these search keys. See format.Header.SearchKey.
	HeadersWithKeys(ctx context.Context, kind format.Kind, keys []format.Hash) ([]format.Header, error)
	// AnyHeader returns the header of some node, if the archive holds one.
	AnyHeader(ctx context.Context) (header format.Header, found bool, err error)
}
