package verify

import (
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// documentsRead is what is remembered of the documents that were read, from one chunk or from all.
type documentsRead struct {
	count       int64
	intactByRun map[format.RunID]int64
	// The two sets save most look-ups. What they lack is looked up in the archive before it is called missing.
	versions hashSet // by format.Ref.Hash
	nodes    hashSet // by nodeHash

	inNoRange hashSet // by format.Ref.Hash, the intact versions for which isInNoRange is true
	revised   hashSet // by entityHash, the entities that have more than one version
}

func newDocumentsRead() documentsRead {
	return documentsRead{intactByRun: map[format.RunID]int64{}}
}

// remember adds a document to the sets, even a damaged one, if its header could be read.
func (r *documentsRead) remember(kind format.Kind, document *format.Document) {
	if !hasHeader(document) {
		return
	}
	r.versions = append(r.versions, document.Ref().Hash(kind))
	if kind != format.KindRelationship {
		r.nodes = append(r.nodes, nodeHash(document.Entity))
	}
}

// rememberIntact notes what would need a closer look if a receipt listed the document's entity.
func (r *documentsRead) rememberIntact(kind format.Kind, document *format.Document) {
	r.intactByRun[document.Run]++
	if isInNoRange(document) {
		r.inNoRange = append(r.inNoRange, document.Ref().Hash(kind))
	}
	if document.Revision > 1 {
		r.revised = append(r.revised, entityHash(kind, document.Entity))
	}
}

func (r *documentsRead) merge(more documentsRead) {
	r.count += more.count
	for run, count := range more.intactByRun {
		r.intactByRun[run] += count
	}
	r.versions = append(r.versions, more.versions...)
	r.inNoRange = append(r.inNoRange, more.inNoRange...)
	r.revised = append(r.revised, more.revised...)
	// While relationships are checked, workers read r.nodes without the mutex, so it must not even be assigned then.
	if len(more.nodes) > 0 {
		r.nodes = append(r.nodes, more.nodes...)
	}
}

// A suspect is a document that needs a closer look, both as it is stored and as far as it could be decoded.
type suspect struct {
	raw archival.RawDocument
	format.Document
}

func (s suspect) times() []time.Time { return []time.Time{s.Time, s.Start.Time, s.End.Time} }

func entitiesOf(suspects []suspect) []format.Entity {
	entities := make([]format.Entity, len(suspects))
	for i, document := range suspects {
		entities[i] = document.Entity
	}
	return entities
}

func hasHeader(document *format.Document) bool { return document.Kind != 0 }

// checkDocuments checks the sampled documents, and returns how many the whole archive holds. Nodes come first, so that
// the ends of the relationships are known.
func (v *verifier) checkDocuments(ctx context.Context) (int64, error) {
	nodes, err := v.checkSample(ctx, format.KindNode)
	if err != nil {
		return 0, err
	}
	slices.Sort(v.read.nodes)

	relationships, err := v.checkSample(ctx, format.KindRelationship)
	if err != nil {
		return 0, err
	}
	slices.Sort(v.read.versions)
	slices.Sort(v.read.inNoRange)
	slices.Sort(v.read.revised)
	return nodes + relationships, nil
}

// checkSample checks a sample of the documents of one kind, and returns how many of that kind the archive holds.
func (v *verifier) checkSample(ctx context.Context, kind format.Kind) (int64, error) {
	sample, err := v.archive.PlanSample(ctx, kind, v.share)
	if err != nil {
		return 0, err
	}
	expected := int64(float64(sample.Population) * v.share)
	v.meter.Begin("checking "+kind.String()+"s", 0, expected)
	v.read.versions = slices.Grow(v.read.versions, int(expected))
	if kind != format.KindRelationship {
		v.read.nodes = slices.Grow(v.read.nodes, int(expected))
	}
	err = inParallel(ctx, sample.Chunks, func(ctx context.Context, chunk archival.Chunk) error {
		return v.checkChunk(ctx, kind, chunk)
	})
	return sample.Population, err
}

// checkChunk keeps its results apart until the chunk is read to its end, since the reading may start over.
func (v *verifier) checkChunk(ctx context.Context, kind format.Kind, chunk archival.Chunk) error {
	var read documentsRead
	var found findings
	start := func() {
		read = newDocumentsRead()
		found = findings{}
	}
	err := chunk.Read(ctx, start, func(page []archival.RawDocument) error {
		return v.checkPage(ctx, kind, page, &read, found)
	})
	if err != nil {
		return err
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.read.merge(read)
	v.findings.merge(found)
	return nil
}

// checkPage adds what it learns from a page to read and found.
func (v *verifier) checkPage(
	ctx context.Context, kind format.Kind, page []archival.RawDocument, read *documentsRead, found findings,
) error {
	var altered, unreadable, withUnseenEnd []suspect
	for _, raw := range page {
		document, damage := format.ParseDocument(raw.ID, raw.Source)
		read.remember(kind, &document)
		switch {
		case damage == nil:
			read.rememberIntact(kind, &document)
			if needsItsEnds(&document) && v.drawSample() && !v.hasSeenBothEnds(&document) {
				withUnseenEnd = append(withUnseenEnd, suspect{raw: raw, Document: document})
			}
		case hasHeader(&document):
			altered = append(altered, suspect{raw: raw, Document: document})
		default:
			unreadable = append(unreadable, suspect{raw: raw})
		}
	}
	count := int64(len(page))
	read.count += count
	v.meter.Advance(count, count)

	if err := v.reportAltered(ctx, kind, altered, found); err != nil {
		return err
	}
	if err := v.reportUnreadable(ctx, kind, unreadable, found); err != nil {
		return err
	}
	return v.checkEnds(ctx, withUnseenEnd, found)
}
