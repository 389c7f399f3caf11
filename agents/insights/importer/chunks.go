package importer

import (
	"context"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

const (
	// batchesPerChunk is the length of a chunk, in multiples of archive.batch_size. One scroll reads a chunk.
	batchesPerChunk = 4
	// maxBatchBytes is the size of old documents at which a batch is written, even if it is below archive.batch_size.
	maxBatchBytes = 16 << 20
)

// Looking for neighbours in the source scans it. So the relationships that need that are deferred and handled together,
// when they reach one of these limits or their index ends.
const (
	maxDeferred      = 50_000
	maxDeferredBytes = maxBatchBytes
	maxDeferredTime  = 5 * time.Minute
)

// A parsedBatch is documents of one old index on their way into the archive.
type parsedBatch struct {
	nodes         []*oldNode
	relationships []*oldRelationship
	bytes         int
}

func (b *parsedBatch) isFull(batchSize int) bool {
	return len(b.nodes)+len(b.relationships) >= batchSize || b.bytes >= maxBatchBytes
}

// importIndices imports the old indices, from where the saved state says.
func (im *importer) importIndices(ctx context.Context) error {
	for im.state.Index < len(im.old.indices) {
		if err := im.importIndex(ctx, im.old.indices[im.state.Index]); err != nil {
			return err
		}
		im.state.Index++
		im.state.Cursor = 0
	}
	return nil
}

// importIndex imports an index from the cursor on, a chunk at a time. The cursor never passes a deferred relationship.
func (im *importer) importIndex(ctx context.Context, index oldIndex) error {
	limit := index.sequenceLimit
	im.Meter.Begin("reading "+index.name, im.state.Cursor, limit)
	chunkLength := batchesPerChunk * int64(im.Settings.BatchSize)
	pending := newOutcome()
	pendingSince := time.Now()
	for from := im.state.Cursor; from < limit; from += chunkLength {
		to := min(from+chunkLength, limit)
		ofChunk, err := im.importChunk(ctx, index, archival.SequenceRange{From: from, To: to, Limit: limit})
		if err != nil {
			return err
		}
		pending.add(ofChunk)
		im.Meter.Advance(to-from, ofChunk.read)

		if to < limit && shouldKeepDeferring(pending, pendingSince) {
			continue
		}
		if err := im.importDeferred(ctx, pending); err != nil {
			return err
		}
		im.advanceCursor(index, to, pending)
		pending = newOutcome()
		pendingSince = time.Now()
	}
	return nil
}

func shouldKeepDeferring(pending *outcome, since time.Time) bool {
	return len(pending.deferred) > 0 &&
		len(pending.deferred) < maxDeferred &&
		pending.deferredBytes < maxDeferredBytes &&
		time.Since(since) < maxDeferredTime
}

// advanceCursor moves the cursor, and adds to the report what became of the documents that it passes.
func (im *importer) advanceCursor(index oldIndex, cursor int64, done *outcome) {
	im.state.Cursor = cursor
	im.state.Report.Add(&done.tally)
	imported := im.state.Report.Import
	imported.Indices[index.name] += done.read
	imported.Superseded += done.superseded
	imported.Problems = appendProblems(imported.Problems, done.problems...)
	if !im.isDryRun() {
		im.session.SaveSoon(im.storeState)
	}
}

// importChunk imports a chunk of an index, less the relationships that it defers. If the scroll is lost it starts over,
// which is harmless, since nothing is written twice.
func (im *importer) importChunk(
	ctx context.Context, index oldIndex, sequence archival.SequenceRange,
) (*outcome, error) {
	var result *outcome
	var batch parsedBatch
	start := func() {
		result = newOutcome()
		batch = parsedBatch{}
	}
	var importErr error // kept apart, so that it is not blamed on the old cluster
	readErr := im.Old.ReadChunk(ctx, index.name, sequence, start, func(page []archival.RawDocument) error {
		for _, document := range page {
			result.read++
			if err := im.parseInto(&batch, index.kind, document, &result.tally); err != nil {
				result.countUnreadable(index, document.Path(), err)
			}
		}
		if batch.isFull(im.Settings.BatchSize) {
			importErr = im.importBatch(ctx, index, batch, result)
			batch = parsedBatch{}
		}
		return importErr
	})
	if importErr != nil {
		return nil, importErr
	}
	if readErr != nil {
		return nil, AboutOldCluster(readErr)
	}
	if err := im.importBatch(ctx, index, batch, result); err != nil {
		return nil, err
	}
	return result, nil
}

// parseInto adds a document to a batch, and counts it as due.
func (im *importer) parseInto(
	batch *parsedBatch, kind format.Kind, document archival.RawDocument, tally *runs.Tally,
) error {
	batch.bytes += len(document.Source)
	if kind == format.KindRelationship {
		relationship, err := parseRelationship(document)
		if err != nil {
			return err
		}
		batch.relationships = append(batch.relationships, relationship)
		tally.Count(relationship.indexKey(), runs.Counts{Due: 1})
		return nil
	}
	node, err := im.parseNode(document)
	if err != nil {
		return err
	}
	batch.nodes = append(batch.nodes, node)
	tally.Count(node.indexKey, runs.Counts{Due: 1})
	return nil
}

// importBatch writes what the archive lacks of a batch. In a dry run it does nothing.
func (im *importer) importBatch(ctx context.Context, index oldIndex, batch parsedBatch, result *outcome) error {
	switch {
	case im.isDryRun():
		return nil
	case index.kind == format.KindRelationship:
		return im.importRelationships(ctx, batch.relationships, result)
	}
	_, err := im.importNodes(ctx, index.name, batch.nodes, result)
	return err
}
