package archival

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A LinkSearch selects relationships by the nodes that they end on.
type LinkSearch struct {
	Nodes []format.Entity
	// Index, if it is set, is the only one that is searched. A type is found by its index.
	Index string
	// BetweenTimeless takes only the versions of which neither end had a time, which spares reading a hub's timed data.
	BetweenTimeless bool
}

// A Finder searches for single nodes and their relationships. Its pages include damaged documents.
type Finder interface {
	// PlanLabelScan finds every version of the nodes with a label. The scan reads up to workers chunks at once.
	PlanLabelScan(ctx context.Context, label string, workers int) (Scan, error)
	// PlanKeyScan is PlanLabelScan for the versions that have one of these search keys. It may add a few others.
	PlanKeyScan(ctx context.Context, label string, keys []format.Hash, workers int) (Scan, error)
	// FirstWrittenNodes returns the first few nodes with a label that each index received, less the large ones.
	FirstWrittenNodes(ctx context.Context, label string, perIndex int) (Page, error)
	// FetchVersions returns the documents of these versions, and perhaps of others with the same source ids.
	FetchVersions(ctx context.Context, kind format.Kind, versions []format.Header) (Page, error)

	// CountRelationshipsAt counts the relationships whose first version ends on a node with this format.Entity ID,
	// less the withdrawn ones. Several nodes may have that ID, since Neo4j reuses ids.
	CountRelationshipsAt(ctx context.Context, entityID int64) (int64, error)
	// EachRelationshipAt passes visit every version that ends on such a node, from one goroutine. After a passing
	// failure it repeats some.
	EachRelationshipAt(ctx context.Context, entityID int64, visit func(Page) error) error
	// EachLink is EachRelationshipAt for a search. It may also pass the relationships of other nodes with the same IDs.
	EachLink(ctx context.Context, search LinkSearch, visit func(Page) error) error
}
