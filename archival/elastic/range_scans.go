package elastic

import (
	"context"
	"slices"
	"sync"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// endsPerSearch is how many nodes one search for relationships names.
const endsPerSearch = 20_000

// A rangeSearch finds some of a range's documents, and perhaps others besides. Searches may overlap.
type rangeSearch struct {
	kind   format.Kind
	filter queryFilter
	cutBy  fieldName // the time by which a large index is cut into chunks
}

// PlanNodeScan passes revised the revisions of the nodes in a range, and then finds their first versions.
func (a *Archive) PlanNodeScan(
	ctx context.Context, r archival.Range, parallel archival.Parallelism, revised func(format.Header),
) (archival.Scan, error) {
	filters := a.filtersOf(r)
	selected := filters.selectedNodes()
	if err := a.eachRevision(ctx, format.KindNode, selected, parallel.Workers, revised); err != nil {
		return nil, err
	}
	search := rangeSearch{
		kind:   format.KindNode,
		filter: and(selected, firstVersions()),
		cutBy:  fieldTime,
	}
	chunks, err := a.balancedChunks(ctx, search, r, parallel)
	if err != nil {
		return nil, err
	}
	return parallelScan{archive: a, chunks: chunks, workers: parallel.Workers}, nil
}

// PlanRelationshipScan finds the relationships of a range and of its nodes, and passes revised their revisions.
func (a *Archive) PlanRelationshipScan(
	ctx context.Context, r archival.Range, nodes archival.RangeNodes, parallel archival.Parallelism,
	revised func(format.Header),
) (archival.Scan, error) {
	scan := parallelScan{archive: a, workers: parallel.Workers}
	for _, search := range a.filtersOf(r).relationshipSearches(nodes) {
		if err := a.eachRevision(ctx, search.kind, search.filter, parallel.Workers, revised); err != nil {
			return nil, err
		}
		chunks, err := a.balancedChunks(ctx, search, r, parallel)
		if err != nil {
			return nil, err
		}
		scan.chunks = append(scan.chunks, chunks...)
	}
	return scan, nil
}

// PlanLateScan finds those relationships of a range and of its nodes that were first archived as due after a run.
func (a *Archive) PlanLateScan(
	ctx context.Context, r archival.Range, nodes archival.RangeNodes, after format.RunID, parallel archival.Parallelism,
) (archival.Scan, error) {
	scan := parallelScan{archive: a, workers: parallel.Workers}
	for _, search := range a.filtersOf(r).relationshipSearches(nodes) {
		chunks, err := a.chunksOf(ctx, search.kind, and(search.filter, writtenSince(after+1), not(has(fieldWasDue))))
		if err != nil {
			return nil, err
		}
		scan.chunks = append(scan.chunks, chunks...)
	}
	return scan, nil
}

// PlanContextScans finds the nodes, or the relationships, of the context at a moment.
func (a *Archive) PlanContextScans(
	ctx context.Context, kind format.Kind, moment archival.ContextMoment, parallel archival.Parallelism,
) (seen, remembered archival.Scan, err error) {
	// These are not cut by sequence number, which changes when a run ends a version meanwhile.
	seen, err = a.planScan(ctx, kind, seenAt(moment), parallel)
	if err != nil {
		return nil, nil, err
	}
	remembered, err = a.planScan(ctx, kind, rememberedAt(moment), parallel)
	return seen, remembered, err
}

// SeenAt returns the headers of those of the nodes that a moment saw, and perhaps of some others.
func (a *Archive) SeenAt(
	ctx context.Context, nodes []format.Entity, moment archival.ContextMoment,
) ([]format.Header, error) {
	return a.lookUpHeaders(ctx, format.KindNode, and(versionsOf(nodes), seenAt(moment)))
}

// ScanNodeVersions passes visit the named versions of nodes, and perhaps some others.
func (a *Archive) ScanNodeVersions(
	ctx context.Context, refs []format.Ref, parallel archival.Parallelism, visit archival.PageVisitor,
) error {
	scan, err := a.planScan(ctx, format.KindNode, versionsNamed(refs), parallel)
	if err != nil {
		return err
	}
	return scan.Read(ctx, visit)
}

func (a *Archive) planScan(
	ctx context.Context, kind format.Kind, filter queryFilter, parallel archival.Parallelism,
) (archival.Scan, error) {
	chunks, err := a.chunksOf(ctx, kind, filter)
	return parallelScan{archive: a, chunks: chunks, workers: parallel.Workers}, err
}

// relationshipSearches returns searches that together find every relationship of the range. A relationship records
// the times of its ends, so most are found without naming a node.
func (f rangeFilters) relationshipSearches(nodes archival.RangeNodes) []rangeSearch {
	if f.All && len(f.Labels) == 0 {
		return []rangeSearch{relationshipSearch(f.ofTypes(), fieldEndTimes)}
	}
	endInRange := f.inRange(fieldEndTimes)
	var searches []rangeSearch
	if len(f.Labels) > 0 {
		// Labels may select few of the range's nodes. Naming those spares reading the relationships of the rest.
		searches = f.searchesByEnds(nodes.Selected, endInRange)
		searches = append(searches, relationshipSearch(f.timedRelationships(), fieldTime))
	} else {
		searches = []rangeSearch{
			relationshipSearch(and(f.ofTypes(), endInRange), fieldEndTimes),
			relationshipSearch(and(f.timedRelationships(), not(endInRange)), fieldTime),
		}
	}
	if !f.All {
		searches = append(searches, f.searchesByEnds(nodes.TimeChanged, not(endInRange))...)
	}
	return searches
}

// searchesByEnds finds the relationships that end on one of these nodes and pass filter. It sorts origins.
func (f rangeFilters) searchesByEnds(origins []int64, filter queryFilter) []rangeSearch {
	slices.Sort(origins)
	var searches []rangeSearch
	for batch := range slices.Chunk(origins, endsPerSearch) {
		ofBatch := and(f.ofTypes(), terms(fieldEnds, batch...), filter)
		searches = append(searches, relationshipSearch(ofBatch, fieldEndTimes))
	}
	return searches
}

func relationshipSearch(filter queryFilter, cutBy fieldName) rangeSearch {
	return rangeSearch{kind: format.KindRelationship, filter: filter, cutBy: cutBy}
}

// eachRevision passes visit, one at a time, the header of every version that passes filter and is not its entity's
// only one.
func (a *Archive) eachRevision(
	ctx context.Context, kind format.Kind, filter queryFilter, workers int, visit func(format.Header),
) error {
	chunks, err := a.chunksOf(ctx, kind, and(filter, or(has(fieldRevised), endedBy(format.Superseded))))
	if err != nil {
		return err
	}
	var mutex sync.Mutex
	var seen int64
	visitPage := func(_ context.Context, headers []format.Header) error {
		mutex.Lock()
		defer mutex.Unlock()
		seen += int64(len(headers))
		for _, header := range headers {
			visit(header)
		}
		return nil
	}
	err = readInParallel(ctx, workers, chunks, a.readChunkHeaders, visitPage)
	if err != nil || seen >= countOf(chunks) {
		return err
	}
	// A malformed header was left out, and an older version must not stand in for it. Its document tells which it is.
	return readInParallel(ctx, workers, chunks, a.readChunk, func(_ context.Context, hits []searchHit) error {
		for _, hit := range hits {
			if document, err := hit.document(); document.Kind == 0 {
				return &archival.MalformedHeaderError{Cause: err}
			}
		}
		return nil
	})
}
