package find

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// A checkedDocument may be damaged, and then has whatever could be read. The zero value stands for a missing one.
type checkedDocument struct {
	format.Document
	intact bool
}

func documentAt(page archival.Page, i int) checkedDocument {
	version, damage := page.Version(i)
	return checkedDocument{Document: version.Document, intact: damage == nil}
}

// fetch returns the documents of these versions, and perhaps some others.
func (r *historyReader) fetch(
	ctx context.Context, kind format.Kind, versions []format.Header,
) (map[format.Ref]checkedDocument, error) {
	page, err := r.archive.FetchVersions(ctx, kind, versions)
	if err != nil {
		return nil, err
	}
	documents := make(map[format.Ref]checkedDocument, page.Len())
	for i := range page.Len() {
		document := documentAt(page, i)
		documents[document.Ref()] = document
	}
	return documents, nil
}

// fetchNewest returns the newest version of each of these entities that has one.
func (r *historyReader) fetchNewest(
	ctx context.Context, kind format.Kind, entities []format.Entity,
) (map[format.Entity]checkedDocument, error) {
	versions, err := r.archive.HeadersOf(ctx, kind, entities)
	if err != nil {
		return nil, err
	}
	var headers []format.Header
	for _, entity := range entities {
		if len(versions[entity]) > 0 {
			headers = append(headers, slices.MaxFunc(versions[entity], format.Header.Compare))
		}
	}
	documents, err := r.fetch(ctx, kind, headers)
	if err != nil {
		return nil, err
	}
	newest := make(map[format.Entity]checkedDocument, len(headers))
	for _, header := range headers {
		newest[header.Entity] = documents[header.Ref()]
	}
	return newest, nil
}
