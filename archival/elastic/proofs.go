package elastic

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// Among selects the documents that were read under these Neo4j ids. Where the ids lie close together it selects those
// between them too, since a range costs the server far less than a list.
func Among(ids []int64) Filter {
	if len(ids) > 0 {
		if low, high := slices.Min(ids), slices.Max(ids); dense(low, high, len(ids)) {
			return Span(ID, low, high+1)
		}
	}
	return Terms(ID, ids...)
}

func dense(low, high int64, ids int) bool { return high-low < 2*int64(ids) }

// Stretches sorts ids, and divides them into lists for Among that each fit one answer. Those that lie close together get
// lists of their own, because the server reads neighbours on disk far faster if no stray document is asked for with them.
func Stretches(ids []int64) (lists [][]int64) {
	const widestGap, fewest, most = 32, 500, maxHits / 2
	slices.Sort(ids)
	var strays []int64
	for len(ids) > 0 {
		count := 1
		for count < len(ids) && ids[count]-ids[count-1] <= widestGap && ids[count]-ids[0] < most {
			count++
		}
		if count >= fewest && dense(ids[0], ids[count-1], count) {
			lists = append(lists, ids[:count])
		} else {
			strays = append(strays, ids[:count]...)
		}
		ids = ids[count:]
	}
	return slices.AppendSeq(lists, slices.Chunk(strays, most))
}

// Intact reads a selection back, and returns the documents that match their digests. Of their content they have only
// what keep returns, which must share no memory with its argument; none if keep is nil.
// It leaves out a document that is too large for the server to return; Create then rejects a new copy, with the cause.
func (a *Archive) Intact(ctx context.Context, kind format.Kind, filter Filter, keep func(format.Content) format.Content) ([]format.Document, error) {
	prove := func(hits []Hit) []format.Document {
		documents := make([]format.Document, 0, len(hits))
		for _, hit := range hits {
			if document, err := hit.Document(); err == nil {
				content := document.Content
				if document.Content = ""; keep != nil {
					document.Content = keep(content)
				}
				documents = append(documents, document)
			}
		}
		return documents
	}
	read := func(ctx context.Context, part Part, visit func([]format.Document) error) error {
		if part.page == 1 {
			return a.readSingly(ctx, kind, part, prove, visit)
		}
		return a.Read(ctx, part, func(hits []Hit) error { return visit(prove(hits)) })
	}
	return lookUp(ctx, a, kind, filter, documentsQuery(filter), prove, read)
}

// readSingly reads what each run stored for each id on its own, so that a document that the server cannot return does
// not hold up the others.
func (a *Archive) readSingly(ctx context.Context, kind format.Kind, part Part,
	prove func([]Hit) []format.Document, visit func([]format.Document) error,
) error {
	type key struct{ id, run int64 }
	versions := map[key][]format.Header{}
	err := a.ReadHeaders(ctx, part, func(stamps []format.Header) error {
		for _, stamp := range stamps {
			if a.oversized.recall(stamp) == nil {
				at := key{stamp.Source.ID, int64(stamp.Run)}
				versions[at] = append(versions[at], stamp)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for at, stamps := range versions {
		documents, err := a.readLarge(ctx, kind, part.Narrow(And(Terms(ID, at.id), Terms(Run, at.run))), prove)
		switch {
		case errors.As(err, new(*tooLargeError)):
			for _, stamp := range stamps {
				a.oversized.remember(stamp, err)
			}
		case err != nil:
			return err
		default:
			if err := visit(documents); err != nil {
				return err
			}
		}
	}
	return nil
}

// readLarge waits for a busy server, and returns a tooLargeError if a circuit breaker stands in the way for good.
func (a *Archive) readLarge(ctx context.Context, kind format.Kind, part Part,
	prove func([]Hit) []format.Document,
) (documents []format.Document, err error) {
	tooLarge := &tooLargeError{verb: "return"}
	err = Retry(ctx, func() error {
		documents, tooLarge.shortage = nil, nil
		refused := a.Read(ctx, part, func(hits []Hit) error {
			documents = append(documents, prove(hits)...)
			return nil
		})
		if !hasType(refused, breakerException) {
			return refused
		}
		parts, err := a.Parts(ctx, kind, part.filter)
		if err != nil {
			return err
		}
		for _, narrowed := range parts {
			tooLarge.bytes = max(tooLarge.bytes, narrowed.largest)
		}
		if tooLarge.shortage = a.Server.shortageOf(refused, tooLarge.bytes); tooLarge.hopeless() {
			return tooLarge
		}
		return refused
	})
	if Transient(err) && tooLarge.crowdedOut() {
		return nil, tooLarge
	}
	return documents, err
}

// DocumentsAt returns the intact documents that were read under these ids, and perhaps under the ids between them.
func (a *Archive) DocumentsAt(
	ctx context.Context, kind format.Kind, ids []int64, keep func(format.Content) format.Content,
) ([]format.Document, error) {
	return a.Intact(ctx, kind, Among(ids), keep)
}

// ReadBack fetches the newest document under each of these ids of a store, and computes its digest anew.
func (a *Archive) ReadBack(
	ctx context.Context, kind format.Kind, store format.Store, ids []int64,
) (map[int64]archival.ReadBack, error) {
	found := make(map[int64]archival.ReadBack, len(ids))
	for _, group := range Stretches(slices.Clone(ids)) {
		if err := a.readBackGroup(ctx, kind, store, group, found); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (a *Archive) readBackGroup(
	ctx context.Context, kind format.Kind, store format.Store, ids []int64, found map[int64]archival.ReadBack,
) error {
	headers, err := a.HeadersAt(ctx, kind, store, ids)
	if err != nil {
		return err
	}
	newest := make(map[int64]format.Header, len(ids))
	runs := map[format.RunID]bool{}
	for _, id := range ids {
		if len(headers[id]) > 0 {
			header := slices.MaxFunc(headers[id], format.Header.Compare)
			newest[id] = header
			runs[header.Run] = true
			found[id] = archival.ReadBack{Headers: headers[id]}
		}
	}
	if len(newest) == 0 {
		return nil
	}
	documents, err := a.Intact(ctx, kind, And(Among(ids), writtenBy(slices.Collect(maps.Keys(runs))...)), nil)
	for i, document := range documents {
		id := document.Source.ID
		if header, wanted := newest[id]; wanted && document.Header == header {
			found[id] = archival.ReadBack{Headers: headers[id], Newest: &documents[i]}
		}
	}
	return err
}
