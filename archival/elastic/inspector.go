package elastic

import (
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// PlanSample picks a random share of the documents of a kind.
func (a *Archive) PlanSample(ctx context.Context, kind format.Kind, share float64) (archival.Sample, error) {
	chunks, total, err := a.chunksBySequence(ctx, kind, and(), share)
	if err != nil {
		return archival.Sample{}, err
	}
	sample := archival.Sample{Population: total}
	for _, chunk := range chunks {
		sample.Chunks = append(sample.Chunks, sampleChunk{archive: a, chunk: chunk})
	}
	return sample, nil
}

// A sampleChunk is an archival.Chunk.
type sampleChunk struct {
	archive *Archive
	chunk   scanChunk
}

func (c sampleChunk) Read(ctx context.Context, start func(), visit func([]archival.RawDocument) error) error {
	return withRetries(ctx, func() error {
		start()
		return c.archive.readRaw(ctx, c.chunk, visit)
	})
}

// readRaw passes visit the documents of a chunk, all pages in the same slice. It does not retry.
func (a *Archive) readRaw(ctx context.Context, chunk scanChunk, visit func([]archival.RawDocument) error) error {
	var page []archival.RawDocument
	return a.readChunk(ctx, chunk, func(hits []searchHit) error {
		page = slices.Grow(page[:0], len(hits))
		for _, hit := range hits {
			page = append(page, archival.RawDocument{Index: hit.index, ID: hit.id, Source: hit.source})
		}
		return visit(page)
	})
}

// IntactDocumentsOf returns the versions of these entities that match their digests, and perhaps some others.
func (a *Archive) IntactDocumentsOf(
	ctx context.Context, kind format.Kind, entities []format.Entity,
) ([]format.Document, error) {
	return a.lookUpIntact(ctx, kind, versionsOf(entities))
}

// IntactDocumentsAt returns the versions that were read under these ids and match their digests.
func (a *Archive) IntactDocumentsAt(ctx context.Context, kind format.Kind, ids []int64) ([]format.Document, error) {
	return a.lookUpIntact(ctx, kind, terms(fieldID, ids...))
}

// CountWrittenBefore counts what the runs before this one wrote.
func (a *Archive) CountWrittenBefore(ctx context.Context, run format.RunID) (archival.DocumentCounts, error) {
	return a.countBothKinds(ctx, not(writtenSince(run)))
}

// CountDueByMonth counts what these runs wrote with no time or one before the cutoff, by index and by month in UTC.
func (a *Archive) CountDueByMonth(
	ctx context.Context, runs []format.RunID, cutoff time.Time,
) (map[string]archival.MonthlyCounts, error) {
	filter := writtenBy(runs...)
	if !cutoff.IsZero() {
		due := or(during(fieldTime, time.Time{}, cutoff), during(fieldEndTimes, time.Time{}, cutoff))
		filter = and(filter, or(due, withoutAnyTime()))
	}
	return a.countBothKindsByMonth(ctx, filter)
}
