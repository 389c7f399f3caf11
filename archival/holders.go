package archival

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A HolderQuery selects versions that have no ending, among those that no purge is known to have deleted. It spares
// the server the purged ones, which are nearly all of an old archive. Package holders builds it.
type HolderQuery struct {
	// After is a run. All that later ones wrote is selected, and all of the context.
	After format.RunID
	// Earlier names what else is selected.
	Earlier []format.Ref
	// DueOnly leaves out the context and the neighbours.
	DueOnly bool
}

// An EndedVersion names a stored version, and the ending that it is to get.
type EndedVersion struct {
	format.Ref
	Ending format.Ending
}

// Holders finds the versions that the source should still have, and marks those that it no longer has.
type Holders interface {
	// HoldersAt returns the headers that the query selects under these ids, in any store, and perhaps under the ids
	// between them. It adds all that the run at hand wrote there, ended or not.
	HoldersAt(
		ctx context.Context, kind format.Kind, ids []int64, query HolderQuery, runAtHand format.RunID,
	) ([]format.Header, error)
	// CountHolders counts what the query selects.
	CountHolders(ctx context.Context, kind format.Kind, query HolderQuery) (int64, error)
	// EachHolder passes visit the headers that the query selects, as they were when it began. After a passing failure
	// it repeats some.
	EachHolder(ctx context.Context, kind format.Kind, query HolderQuery, visit func([]format.Header) error) error
	// EachNamedHolder is EachHolder for these versions alone, and perhaps some others of their runs.
	EachNamedHolder(
		ctx context.Context, kind format.Kind, refs []format.Ref, dueOnly bool, visit func([]format.Header) error,
	) error

	// CountUnended counts the versions of exactly this kind, outside the context and without an ending, that the runs
	// after one and through another wrote.
	CountUnended(ctx context.Context, kind format.Kind, after, through format.RunID) (int64, error)
	// EachUnended passes visit their headers. After a passing failure it repeats some.
	EachUnended(
		ctx context.Context, kind format.Kind, after, through format.RunID, visit func([]format.Header) error,
	) error
	// EachRevisionAfter passes visit the headers of what later runs wrote, less the first version of each entity. After
	// a passing failure it repeats some.
	EachRevisionAfter(ctx context.Context, kind format.Kind, run format.RunID, visit func([]format.Header) error) error

	// End gives each version its ending, in place of any other. It passes over one that is missing, or that the server
	// cannot take again. Only the owner of the lease may call it.
	End(ctx context.Context, kind format.Kind, versions []EndedVersion) error
}
