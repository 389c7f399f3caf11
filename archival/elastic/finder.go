package elastic

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// PlanLabelScan finds every version of the nodes with a label.
func (a *Archive) PlanLabelScan(ctx context.Context, label string, workers int) (archival.Scan, error) {
	return a.planNodesBySequence(ctx, terms(fieldLabels, label), workers)
}

// PlanKeyScan finds the versions of nodes that have a label and one of these search keys, and a few others.
func (a *Archive) PlanKeyScan(
	ctx context.Context, label string, keys []format.Hash, workers int,
) (archival.Scan, error) {
	return a.planNodesBySequence(ctx, and(terms(fieldLabels, label), withSearchKeys(keys)), workers)
}

func (a *Archive) planNodesBySequence(ctx context.Context, filter queryFilter, workers int) (archival.Scan, error) {
	const wholeShare = 1
	chunks, total, err := a.chunksBySequence(ctx, format.KindNode, filter, wholeShare)
	if err != nil {
		return nil, err
	}
	scan := parallelScan{archive: a, chunks: chunks, workers: workers}
	return sequenceScan{parallelScan: scan, total: total}, nil
}

// A sequenceScan is a scan whose chunks were cut by sequence number, so that their own counts are only upper bounds.
type sequenceScan struct {
	parallelScan
	total int64
}

func (s sequenceScan) Count() int64 { return s.total }

// FirstWrittenNodes returns the first few nodes with a label that each index received, less the large ones.
func (a *Archive) FirstWrittenNodes(ctx context.Context, label string, perIndex int) (archival.Page, error) {
	first := object{"first": object{"top_hits": object{"size": perIndex, "sort": fieldSequence}}}
	answer, err := a.search(ctx, a.Names().Nodes(), object{
		"size":  0,
		"query": and(terms(fieldLabels, label), not(has(fieldSize))),
		"aggs":  object{"indices": byIndex(first)},
	})
	if err != nil {
		return nil, err
	}
	var page hitPage
	for _, ofIndex := range answer.Get("aggregations.indices.buckets.#.first").Array() {
		hits, _ := hitsOf(ofIndex)
		page = append(page, hits...)
	}
	return page, nil
}

// FetchVersions returns the documents that one of these versions' runs read under one of their source ids.
func (a *Archive) FetchVersions(
	ctx context.Context, kind format.Kind, versions []format.Header,
) (archival.Page, error) {
	ids := make([]int64, len(versions))
	runs := make([]format.RunID, len(versions))
	for i, version := range versions {
		ids[i] = version.Source.ID
		runs[i] = version.Run
	}
	hits, err := a.lookUpHits(ctx, kind, and(terms(fieldID, ids...), writtenBy(runs...)))
	return hitPage(hits), err
}

// CountRelationshipsAt counts the relationships whose first version ends on a node with this entity ID, less the
// withdrawn ones.
func (a *Archive) CountRelationshipsAt(ctx context.Context, entityID int64) (int64, error) {
	atNode := terms(fieldEnds, entityID)
	all, err := a.count(ctx, format.KindRelationship, and(atNode, firstVersions()))
	if err != nil {
		return 0, err
	}
	withdrawn, err := a.count(ctx, format.KindRelationship, and(atNode, endedBy(format.Withdrawn)))
	return max(all-withdrawn, 0), err
}

// EachRelationshipAt passes visit every version of a relationship that ends on a node with this entity ID.
func (a *Archive) EachRelationshipAt(ctx context.Context, entityID int64, visit func(archival.Page) error) error {
	return a.EachLink(ctx, archival.LinkSearch{Nodes: []format.Entity{{ID: entityID}}}, visit)
}

// EachLink passes visit every version of the relationships that a search selects, and some others besides.
func (a *Archive) EachLink(ctx context.Context, search archival.LinkSearch, visit func(archival.Page) error) error {
	var narrowing []queryFilter
	if search.Index != "" {
		narrowing = append(narrowing, terms(fieldIndex, search.Index))
	}
	if search.BetweenTimeless {
		narrowing = append(narrowing, not(has(fieldEndTimes)))
	}
	visitHits := func(hits []searchHit) error { return visit(hitPage(hits)) }
	for nodes := range slices.Chunk(search.Nodes, endsPerSearch) {
		filter := and(endingOn(nodes), and(narrowing...))
		if err := a.eachHitPage(ctx, format.KindRelationship, filter, visitHits); err != nil {
			return err
		}
	}
	return nil
}
