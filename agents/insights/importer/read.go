package importer

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

const (
	maxProblems = 20
	// chunkBytes bounds the old documents that are written at once; their number is archive.batch_size.
	chunkBytes = 16 << 20
	// Looking for ends in the source scans it, so the relationships that need that wait for each other, this long at most.
	maxWaiting = 50_000
	maxWait    = 5 * time.Minute
)

// A chunk is old documents on their way into the archive.
type chunk struct {
	nodes []*oldNode
	links []*oldLink
	bytes int
}

// A stretch is what was learnt since the cursor last moved. It commits with the cursor, or not at all.
type stretch struct {
	tally    runs.Tally
	read     int64
	outdated int64
	problems []string
	waiting  chunk // relationships with an end that the archive lacks
}

func (s *stretch) leaveOut(shelf format.IndexKey, counts runs.Counts, origin string, cause error) {
	s.tally.Count(shelf, counts)
	s.problems = withProblems(s.problems, fmt.Sprintf("%s: %v", origin, cause))
}

func withProblems(problems []string, more ...string) []string {
	return append(problems, more[:min(len(more), maxProblems-len(problems))]...)
}

func (s *stretch) add(more *stretch) {
	s.tally.Add(&more.tally)
	s.read, s.outdated, s.problems = s.read+more.read, s.outdated+more.outdated, withProblems(s.problems, more.problems...)
	s.waiting.links, s.waiting.bytes = append(s.waiting.links, more.waiting.links...), s.waiting.bytes+more.waiting.bytes
}

// forEach changes the totals, and the counts of each label and type.
func forEach(t *runs.Tally, change func(*runs.Counts)) {
	change(&t.Nodes)
	change(&t.Relationships)
	for _, byName := range []map[string]*runs.Counts{t.Labels, t.Types} {
		for _, counts := range byName {
			change(counts)
		}
	}
}

func (im *importer) readIndices(ctx context.Context) error {
	for ; im.Index < len(im.old.indices); im.Index, im.Cursor = im.Index+1, 0 {
		if err := im.readIndex(ctx, im.old.indices[im.Index]); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) readIndex(ctx context.Context, index oldIndex) error {
	im.Meter.Begin("reading "+index.name, im.Cursor, index.limit)
	open, width, committed := &stretch{tally: runs.NewTally()}, 4*int64(im.Settings.BatchSize), time.Now()
	for from := im.Cursor; from < index.limit; from += width {
		to := min(from+width, index.limit)
		window, err := im.readWindow(ctx, index, archival.SequenceRange{From: from, To: to, Limit: index.limit})
		if err != nil {
			return err
		}
		open.add(window)
		im.Meter.Advance(to-from, window.read)
		waiting := len(open.waiting.links)
		if waiting > 0 && waiting < maxWaiting && open.waiting.bytes < chunkBytes && to < index.limit && time.Since(committed) < maxWait {
			continue
		}
		if err := im.putWaiting(ctx, open); err != nil {
			return err
		}
		im.commit(index, to, open)
		open, committed = &stretch{tally: runs.NewTally()}, time.Now()
	}
	return nil
}

func (im *importer) commit(index oldIndex, cursor int64, done *stretch) {
	whole := &stretch{tally: im.Report.Tally, problems: im.Report.Import.Problems}
	whole.add(done)
	im.Report.Tally, im.Report.Import.Problems, im.Cursor = whole.tally, whole.problems, cursor
	im.Report.Import.Indices[index.name] += done.read
	im.Report.Import.Superseded += done.outdated
	if im.lease != nil {
		im.Report.Progress = im.Meter.Read()
		im.lease.Note(im.store)
	}
}

// readWindow imports a part of an index. If the scroll is lost it starts again, which is harmless.
func (im *importer) readWindow(ctx context.Context, index oldIndex, sequence archival.SequenceRange) (*stretch, error) {
	var window *stretch
	var held chunk
	var failed error // on our side
	start := func() {
		window = &stretch{tally: runs.NewTally()}
		held = chunk{}
	}
	err := im.Old.ReadChunk(ctx, index.name, sequence, start, func(page []archival.RawDocument) error {
		for _, document := range page {
			im.admit(index, document, &held, window)
		}
		if len(held.nodes)+len(held.links) >= im.Settings.BatchSize || held.bytes >= chunkBytes {
			failed, held = im.put(ctx, index, held, window), chunk{}
		}
		return failed
	})
	if err != nil {
		return nil, cmp.Or(failed, AboutOldCluster(err))
	}
	return window, im.put(ctx, index, held, window)
}

func (im *importer) admit(index oldIndex, hit archival.RawDocument, held *chunk, window *stretch) {
	window.read, held.bytes = window.read+1, held.bytes+len(hit.Source)
	var err error
	if index.kind == format.KindRelationship {
		var link *oldLink
		if link, err = parseLink(hit); err == nil {
			link.bytes = len(hit.Source)
			held.links = append(held.links, link)
			window.tally.Count(link.shelf(), runs.Counts{Due: 1})
		}
	} else {
		var node *oldNode
		if node, err = im.parseNode(hit); err == nil {
			held.nodes = append(held.nodes, node)
			window.tally.Count(node.shelf, runs.Counts{Due: 1})
		}
	}
	if err != nil {
		window.leaveOut(format.IndexKey{Kind: index.kind, Name: index.name}, runs.Counts{Unreadable: 1}, originOf(hit), err)
	}
}

func (im *importer) put(ctx context.Context, index oldIndex, held chunk, window *stretch) error {
	switch {
	case im.lease == nil:
		return nil
	case index.kind == format.KindRelationship:
		return im.putLinks(ctx, held.links, window)
	}
	_, err := im.putNodes(ctx, index.name, held.nodes, window)
	return err
}
