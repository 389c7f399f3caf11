// Package archival says what coldgraph needs of an archive: a few small interfaces, the values that pass through them,
// and the errors by which a run ends. It does no I/O. Package elastic implements it.
//
// Every method is safe for concurrent use, works on batches, and waits out a passing failure of the server by itself.
// A read sees what was written before the last Refresh, unless it says that it reads in real time.
package archival

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
)

// An Archive is all that is stored under one prefix. A function that needs only a part asks for that part.
type Archive interface {
	Catalog
	Safeguards
	DocumentWriter
	DocumentReader
	Versions
	Holders
	Counter
	RangeScanner
	RangeCounter
	RangeSampler
	Receipts
	State
	AccessLog
	Inspector
	Finder
	ImportTarget
	Rewriter
	Backups
	Remover
}

// An Index holds the documents of one label, of one relationship type, or of all context nodes.
type Index struct {
	Name string
	Key  format.IndexKey
}

// A Catalog describes an archive as a whole.
type Catalog interface {
	// Names gives the prefix, from which the names of all indices follow.
	Names() format.Names
	// Indices lists the node, context and relationship indices, by name.
	Indices(ctx context.Context) ([]Index, error)
	// LostIndices lists the indices that the archive once had, and that someone has deleted.
	LostIndices(ctx context.Context) ([]string, error)
	// ForgetLostIndices makes these indices count as lost no longer.
	ForgetLostIndices(ctx context.Context, indices []string) error
	// UpgradeIndices lets the indices of an older format take documents of this one. From then on, an older program
	// refuses the archive. Only the owner of the lease may call it.
	UpgradeIndices(ctx context.Context) error
	// CheckHealth fails if a shard of the archive has no live copy.
	CheckHealth(ctx context.Context) error
	// Definitions returns the Neo4j indexes and constraints of every store that the archive was filled from. Where two
	// clash, the store seen last wins.
	Definitions(ctx context.Context) ([]format.IndexDefinition, error)
	// SaveDefinitions records the indexes and constraints that a store has now.
	SaveDefinitions(ctx context.Context, store format.Store, indexes []format.IndexDefinition) error
	// Sources lists the Neo4j stores that the archive was filled from.
	Sources(ctx context.Context) ([]format.Store, error)
}
