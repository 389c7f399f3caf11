package elastic

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// CountRange counts the versions of the due nodes in a range, and of the relationships in it by their own time.
func (a *Archive) CountRange(ctx context.Context, r archival.Range) (counts archival.DocumentCounts, err error) {
	filters := a.filtersOf(r)
	counts.Nodes, err = a.count(ctx, format.KindNode, filters.selectedNodes())
	if err != nil {
		return counts, err
	}
	counts.Relationships, err = a.count(ctx, format.KindRelationship, filters.timedRelationships())
	return counts, err
}

// CountContents counts the whole archive, by the months of zone. The searches run at once.
func (a *Archive) CountContents(ctx context.Context, zone *time.Location) (archival.Contents, error) {
	group, ctx := errgroup.WithContext(ctx)
	countByMonth := func(into *map[string]archival.MonthlyCounts, kind format.Kind, filter queryFilter) {
		group.Go(func() (err error) {
			*into, err = a.countByMonth(ctx, kind, filter, fieldTime, zone)
			return err
		})
	}

	due := a.due()
	later := has(fieldWasDue)

	var contents archival.Contents
	countByMonth(&contents.Nodes.First, format.KindNode, and(due, not(later)))
	countByMonth(&contents.Nodes.Later, format.KindNode, and(due, later))
	countByMonth(&contents.Relationships.First, format.KindRelationship, and(due, not(later)))
	countByMonth(&contents.Relationships.Later, format.KindRelationship, and(due, later))
	group.Go(func() (err error) {
		contents.ContextNodes, err = a.count(ctx, format.KindContextNode, and(has(fieldContext), notEnded()))
		return err
	})
	group.Go(func() (err error) {
		contents.NotDueNodes, err = a.count(ctx, format.KindContextNode, and(a.inContextIndex(), firstVersions()))
		return err
	})
	err := group.Wait()
	return contents, err
}

// CountNodesWithLabel counts the versions of due nodes and of context nodes that have a label.
func (a *Archive) CountNodesWithLabel(ctx context.Context, label string) (int64, error) {
	return a.count(ctx, format.KindNode, terms(fieldLabels, label))
}

// CountDueNodesWithLabel is CountNodesWithLabel without the context nodes.
func (a *Archive) CountDueNodesWithLabel(ctx context.Context, label string) (int64, error) {
	return a.count(ctx, format.KindNode, and(terms(fieldLabels, label), not(a.inContextIndex())))
}
