package elastic

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
)

// ReadBack returns those of the named versions that are neither missing nor damaged, without their content.
func (a *Archive) ReadBack(ctx context.Context, kind format.Kind, refs []format.Ref) ([]format.Document, error) {
	refsByID := make(map[int64][]format.Ref, len(refs))
	for _, ref := range refs {
		refsByID[ref.ID] = append(refsByID[ref.ID], ref)
	}

	found := make([]format.Document, 0, len(refs))
	for _, ids := range groupIDs(slices.Collect(maps.Keys(refsByID))) {
		var group []format.Ref
		for _, id := range ids {
			group = append(group, refsByID[id]...)
		}
		documents, err := a.lookUpIntact(ctx, kind, versionsNamed(group))
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			if slices.Contains(refsByID[document.Source.ID], document.Ref()) {
				found = append(found, document)
			}
		}
	}
	return found, nil
}

// groupIDs sorts ids, and divides them into groups whose documents each fit one answer. Ids that lie close together
// get groups of their own: the server reads documents that are adjacent on disk far faster if no stray one is asked
// for with them.
func groupIDs(ids []int64) [][]int64 {
	const (
		maxGap     = 32  // between two ids of a cluster
		minCluster = 500 // the fewest ids that are worth a search of their own
		maxGroup   = maxHits / 2
	)
	slices.Sort(ids)
	var groups [][]int64
	var strays []int64
	for len(ids) > 0 {
		count := 1
		for count < len(ids) && ids[count]-ids[count-1] <= maxGap && ids[count]-ids[0] < maxGroup {
			count++
		}
		cluster := ids[:count]
		if count >= minCluster && closeTogether(cluster[0], cluster[count-1], count) {
			groups = append(groups, cluster)
		} else {
			strays = append(strays, cluster...)
		}
		ids = ids[count:]
	}
	return slices.AppendSeq(groups, slices.Chunk(strays, maxGroup))
}

// lookUpIntact reads a selection back, and returns the documents that match their digests, without their content.
//
// It leaves out a document that is too large for the server to return. Create then rejects a new copy, with the cause.
func (a *Archive) lookUpIntact(ctx context.Context, kind format.Kind, filter queryFilter) ([]format.Document, error) {
	reader := intactReader{archive: a, kind: kind}
	return lookup[format.Document]{
		kind:        kind,
		filter:      filter,
		query:       documentsQuery(filter),
		decode:      reader.decode,
		countsLarge: true,
		read:        reader.read,
	}.run(ctx, a)
}

// An intactReader reads documents for one call of lookUpIntact.
type intactReader struct {
	archive *Archive
	kind    format.Kind
}

// decode leaves out the hits that do not match their digests.
func (r intactReader) decode(hits []searchHit) []format.Document {
	documents := make([]format.Document, 0, len(hits))
	for _, hit := range hits {
		if document, err := hit.document(); err == nil {
			document.Content = ""
			documents = append(documents, document)
		}
	}
	return documents
}

func (r intactReader) read(ctx context.Context, chunk scanChunk, visit func([]format.Document) error) error {
	if chunk.pageSize == 1 { // its documents are so large that each fills a page
		return r.readSingly(ctx, chunk, visit)
	}
	return r.archive.readChunk(ctx, chunk, func(hits []searchHit) error { return visit(r.decode(hits)) })
}

// readSingly reads what each run stored for each id on its own, so that a document that the server cannot return does
// not hold up the others.
func (r intactReader) readSingly(ctx context.Context, chunk scanChunk, visit func([]format.Document) error) error {
	type idAndRun struct {
		id  int64
		run format.RunID
	}
	versions := map[idAndRun][]format.Header{}
	err := r.archive.readChunkHeaders(ctx, chunk, func(headers []format.Header) error {
		for _, header := range headers {
			if r.archive.oversized.recall(header) == nil {
				key := idAndRun{header.Source.ID, header.Run}
				versions[key] = append(versions[key], header)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for key, headers := range versions {
		documents, err := r.readLarge(ctx, chunk.narrowed(and(terms(fieldID, key.id), writtenBy(key.run))))
		if errors.As(err, new(*tooLargeError)) {
			for _, header := range headers {
				r.archive.oversized.remember(header, err)
			}
			continue
		}
		if err != nil {
			return err
		}
		if err := visit(documents); err != nil {
			return err
		}
	}
	return nil
}

// readLarge waits for a busy server, and returns a *tooLargeError if a circuit breaker stands in the way for good.
func (r intactReader) readLarge(ctx context.Context, chunk scanChunk) ([]format.Document, error) {
	var documents []format.Document
	tooLarge := &tooLargeError{verb: "return"}
	err := withRetries(ctx, func() error {
		documents = nil
		tooLarge.shortage = nil
		readErr := r.archive.readChunk(ctx, chunk, func(hits []searchHit) error {
			documents = append(documents, r.decode(hits)...)
			return nil
		})
		if !hasType(readErr, breakerException) {
			return readErr
		}

		// The chunk was narrowed, so its own figure for the largest document may be that of another one.
		measured, err := r.archive.chunksOf(ctx, r.kind, chunk.filter)
		if err != nil {
			return err
		}
		for _, tier := range measured {
			tooLarge.bytes = max(tooLarge.bytes, tier.largest)
		}
		tooLarge.shortage = r.archive.Server.shortageOf(readErr, tooLarge.bytes)
		if tooLarge.shortage.neverFits() {
			return tooLarge
		}
		return readErr
	})
	if Transient(err) && tooLarge.shortage.crowdedOut() {
		return nil, tooLarge
	}
	return documents, err
}
