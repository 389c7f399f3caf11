package elastic

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/sets"
)

// HeadersByIDOrKey returns the versions that have one of these ids, as their own or as their entity's, or one of these
// search keys.
func (a *Archive) HeadersByIDOrKey(
	ctx context.Context, kind format.Kind, ids []int64, keys []format.Hash,
) ([]format.Header, error) {
	headers, err := a.lookUpHeaders(ctx, kind, or(versionsOfOrigins(ids...), withSearchKeys(keys)))
	wantedIDs, wantedKeys := sets.Of(ids), sets.Of(keys)
	return slices.DeleteFunc(headers, func(header format.Header) bool {
		return !wantedIDs[header.Source.ID] && !wantedIDs[header.Entity.ID] && !wantedKeys[header.SearchKey()]
	}), err
}

// CountUnlabelledContextNodes counts the context nodes without any label that a run wrote.
func (a *Archive) CountUnlabelledContextNodes(ctx context.Context, run format.RunID) (int64, error) {
	return a.count(ctx, format.KindContextNode, and(writtenBy(run), not(has(fieldLabels)), a.inContextIndex()))
}
