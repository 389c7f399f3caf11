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
	filter Filter
	cutBy  Field // the time by which a large index is cut into chunks
}

// PlanNodeScan passes revised the revisions of the nodes in a range, and then finds their first versions.
func (a *Archive) PlanNodeScan(
	ctx context.Context, r archival.Range, parallel archival.Parallelism, revised func(format.Header),
) (archival.Scan, error) {
	filters := a.filtersOf(r)
	if err := a.eachRevision(ctx, format.KindDueNode, filters.inRange(Time), parallel.Workers, revised); err != nil {
		return nil, err
	}
	search := rangeSearch{
		kind:   format.KindDueNode,
		filter: And(filters.dueInRange(), filters.withLabels(), firstVersions()),
		cutBy:  Time,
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

// ScanNodesAt passes visit the nodes that one of these runs read under one of these source ids.
func (a *Archive) ScanNodesAt(
	ctx context.Context, ids []int64, runs []format.RunID, parallel archival.Parallelism, visit archival.PageVisitor,
) error {
	chunks, err := a.Parts(ctx, format.KindDueNode, And(Terms(ID, ids...), writtenBy(runs...)))
	if err != nil {
		return err
	}
	return parallelScan{archive: a, chunks: chunks, workers: parallel.Workers}.Read(ctx, visit)
}

// relationshipSearches returns searches that together find every relationship of the range. A relationship records
// the times of its ends, so most are found without naming a node.
func (f rangeFilters) relationshipSearches(nodes archival.RangeNodes) []rangeSearch {
	if f.All && len(f.Labels) == 0 {
		return []rangeSearch{relationshipSearch(f.ofTypes(), EndTimes)}
	}
	endInRange := f.inRange(EndTimes)
	var searches []rangeSearch
	if len(f.Labels) > 0 {
		// Labels may select few of the range's nodes. Naming those spares reading the relationships of the rest.
		searches = f.searchesByEnds(nodes.Selected, endInRange)
		searches = append(searches, relationshipSearch(f.timedRelationships(), Time))
	} else {
		searches = []rangeSearch{
			relationshipSearch(And(f.ofTypes(), endInRange), EndTimes),
			relationshipSearch(And(f.timedRelationships(), Not(endInRange)), Time),
		}
	}
	if !f.All {
		searches = append(searches, f.searchesByEnds(nodes.TimeChanged, Not(endInRange))...)
	}
	return searches
}

// searchesByEnds finds the relationships that end on one of these nodes and pass filter. It sorts origins.
func (f rangeFilters) searchesByEnds(origins []int64, filter Filter) []rangeSearch {
	slices.Sort(origins)
	var searches []rangeSearch
	for batch := range slices.Chunk(origins, endsPerSearch) {
		searches = append(searches, relationshipSearch(And(f.ofTypes(), Terms(Ends, batch...), filter), EndTimes))
	}
	return searches
}

func relationshipSearch(filter Filter, cutBy Field) rangeSearch {
	return rangeSearch{kind: format.KindRelationship, filter: filter, cutBy: cutBy}
}

// eachRevision passes visit the header of every version that passes filter and is not an entity's first, one at a time.
func (a *Archive) eachRevision(
	ctx context.Context, kind format.Kind, filter Filter, workers int, visit func(format.Header),
) error {
	chunks, err := a.Parts(ctx, kind, And(filter, Has(Revised)))
	if err != nil {
		return err
	}
	var mutex sync.Mutex
	var seen int64
	err = readInParallel(ctx, workers, chunks, a.ReadHeaders, func(_ context.Context, headers []format.Header) error {
		mutex.Lock()
		defer mutex.Unlock()
		seen += int64(len(headers))
		for _, header := range headers {
			visit(header)
		}
		return nil
	})
	if err != nil || seen >= countOf(chunks) {
		return err
	}
	// A malformed header was left out, and an older version must not stand in for it. Its document tells which it is.
	return readInParallel(ctx, workers, chunks, a.Read, func(_ context.Context, hits []Hit) error {
		for _, hit := range hits {
			if document, err := hit.Document(); document.Kind == 0 {
				return &archival.MalformedHeaderError{Cause: err}
			}
		}
		return nil
	})
}
