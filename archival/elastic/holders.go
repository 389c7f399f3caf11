package elastic

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// HoldersAt returns the headers that the query selects under these ids, and those that the run at hand wrote there.
func (a *Archive) HoldersAt(
	ctx context.Context, kind format.Kind, ids []int64, query archival.HolderQuery, runAtHand format.RunID,
) ([]format.Header, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return a.lookUpHeaders(ctx, kind, and(readUnder(ids), or(a.holders(query), writtenBy(runAtHand))))
}

// CountHolders counts what the query selects.
func (a *Archive) CountHolders(ctx context.Context, kind format.Kind, query archival.HolderQuery) (int64, error) {
	return a.count(ctx, kind, a.holders(query))
}

// EachHolder passes visit the headers that the query selects.
func (a *Archive) EachHolder(
	ctx context.Context, kind format.Kind, query archival.HolderQuery, visit func([]format.Header) error,
) error {
	return a.eachHeaderPage(ctx, kind, a.holders(query), visit)
}

// EachNamedHolder passes visit the headers of those of the versions that have no ending.
func (a *Archive) EachNamedHolder(
	ctx context.Context, kind format.Kind, refs []format.Ref, dueOnly bool, visit func([]format.Header) error,
) error {
	if len(refs) == 0 {
		return nil
	}
	return a.eachHeaderPage(ctx, kind, a.holdersAmong(versionsNamed(refs), dueOnly), visit)
}

func (a *Archive) holders(query archival.HolderQuery) queryFilter {
	unpurged := or(has(fieldContext), writtenSince(query.After+1), versionsNamed(query.Earlier))
	return a.holdersAmong(unpurged, query.DueOnly)
}

func (a *Archive) holdersAmong(filter queryFilter, dueOnly bool) queryFilter {
	if dueOnly {
		return and(filter, notEnded(), a.due())
	}
	return and(filter, notEnded())
}

// CountUnended counts the versions outside the context, and without an ending, that some runs wrote.
func (a *Archive) CountUnended(ctx context.Context, kind format.Kind, after, through format.RunID) (int64, error) {
	return a.count(ctx, kind, a.unended(kind, after, through))
}

// EachUnended passes visit the headers of what CountUnended counts.
func (a *Archive) EachUnended(
	ctx context.Context, kind format.Kind, after, through format.RunID, visit func([]format.Header) error,
) error {
	return a.eachHeaderPage(ctx, kind, a.unended(kind, after, through), visit)
}

func (a *Archive) unended(kind format.Kind, after, through format.RunID) queryFilter {
	inIndex := a.inContextIndex()
	if kind != format.KindContextNode {
		inIndex = not(inIndex)
	}
	return and(inIndex, notEnded(), not(has(fieldContext)), writtenBetween(after, through))
}

// EachRevisionAfter passes visit the headers of what later runs wrote, less the first version of each entity.
func (a *Archive) EachRevisionAfter(
	ctx context.Context, kind format.Kind, run format.RunID, visit func([]format.Header) error,
) error {
	return a.eachHeaderPage(ctx, kind, and(writtenSince(run+1), has(fieldRevised)), visit)
}
