package elastic

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
)

// headerFields are the fields from which a header is made.
var headerFields = []fieldName{"stamp", fieldUntil, fieldEnding}

// headersQuery reads headers from doc values, so that the server need not load the documents.
func headersQuery(filter queryFilter) object {
	return object{"size": maxHits, "query": filter, "stored_fields": "_none_", "docvalue_fields": headerFields}
}

// headersIn parses the hits of a headersQuery, and leaves out those that are malformed.
func headersIn(hits []searchHit) []format.Header {
	headers := make([]format.Header, 0, len(hits))
	for _, hit := range hits {
		if header, err := format.ParseHeader(hit.header); err == nil {
			header.Ending = hit.ending
			headers = append(headers, header)
		}
	}
	return headers
}

// lookUpHeaders returns the headers of a selection that fits in memory.
func (a *Archive) lookUpHeaders(ctx context.Context, kind format.Kind, filter queryFilter) ([]format.Header, error) {
	return lookup[format.Header]{
		kind:   kind,
		filter: filter,
		query:  headersQuery(filter),
		decode: headersIn,
		read:   a.readChunkHeaders,
	}.run(ctx, a)
}

// eachHeaderPage passes visit the headers of a selection of any size. After a passing failure it repeats some.
func (a *Archive) eachHeaderPage(
	ctx context.Context, kind format.Kind, filter queryFilter, visit func([]format.Header) error,
) error {
	return eachPage(ctx, a, kind, filter, a.readChunkHeaders, visit)
}

// HeadersAt returns, by id, every version that was read under these ids of a store. It may add the ids between them.
func (a *Archive) HeadersAt(
	ctx context.Context, kind format.Kind, store format.Store, ids []int64,
) (map[int64][]format.Header, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	headers, err := a.lookUpHeaders(ctx, kind, readUnder(ids))
	if err != nil {
		return nil, err
	}
	byID := make(map[int64][]format.Header, min(len(ids), len(headers)))
	for i, header := range headers {
		if header.Source.Store != store {
			continue
		}
		id := header.Source.ID
		if byID[id] == nil {
			// Nearly every id has one version, which then needs no allocation of its own.
			byID[id] = headers[i : i+1 : i+1]
		} else {
			byID[id] = append(byID[id], header)
		}
	}
	return byID, nil
}

// HeadersOf returns every version of these entities, and of others that began under the same ids.
func (a *Archive) HeadersOf(
	ctx context.Context, kind format.Kind, entities []format.Entity,
) (map[format.Entity][]format.Header, error) {
	if len(entities) == 0 {
		return nil, nil
	}
	headers, err := a.lookUpHeaders(ctx, kind, versionsOf(entities))
	if err != nil {
		return nil, err
	}
	byEntity := make(map[format.Entity][]format.Header, len(entities))
	for _, header := range headers {
		byEntity[header.Entity] = append(byEntity[header.Entity], header)
	}
	return byEntity, nil
}

// HeadersOfWrittenBy is HeadersOf for what these runs wrote, and as one list.
func (a *Archive) HeadersOfWrittenBy(
	ctx context.Context, kind format.Kind, entities []format.Entity, runs []format.RunID,
) ([]format.Header, error) {
	return a.lookUpHeaders(ctx, kind, and(writtenBy(runs...), versionsOf(entities)))
}

// RevisionsOf is HeadersOf without the first version of each entity, and as one list.
func (a *Archive) RevisionsOf(
	ctx context.Context, kind format.Kind, entities []format.Entity,
) ([]format.Header, error) {
	return a.lookUpHeaders(ctx, kind, and(has(fieldRevised), versionsOf(entities)))
}

// HeadersWithKeys returns the versions that have one of these search keys.
func (a *Archive) HeadersWithKeys(ctx context.Context, kind format.Kind, keys []format.Hash) ([]format.Header, error) {
	return a.HeadersByIDOrKey(ctx, kind, nil, keys)
}

// AnyHeader returns the header of some node, if the archive holds one.
func (a *Archive) AnyHeader(ctx context.Context) (header format.Header, found bool, err error) {
	answer, err := a.search(ctx, a.Names().Nodes(), with(headersQuery(and()), object{"size": 1}))
	if err != nil {
		return format.Header{}, false, err
	}
	hits, _ := hitsOf(answer)
	headers := headersIn(hits)
	if len(headers) == 0 {
		return format.Header{}, false, nil
	}
	return headers[0], true, nil
}
