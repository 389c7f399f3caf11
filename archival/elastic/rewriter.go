package elastic

import (
	"context"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// CountWindow counts the versions that were read under the ids of a window, or whose entity began under one.
func (a *Archive) CountWindow(ctx context.Context, kind format.Kind, window archival.IDWindow) (int64, error) {
	return a.count(ctx, kind, inWindow(window))
}

// HeadersInWindow returns the headers of what CountWindow counts.
func (a *Archive) HeadersInWindow(
	ctx context.Context, kind format.Kind, window archival.IDWindow,
) ([]format.Header, error) {
	return a.lookUpHeaders(ctx, kind, inWindow(window))
}

func inWindow(window archival.IDWindow) queryFilter {
	return or(between(fieldID, window.From, window.To), between(fieldOrigin, window.From, window.To))
}

// inWindowOr takes a window because the server evaluates a long list of ids anew for each page of a scroll.
func inWindowOr(field fieldName, window archival.IDWindow, others []int64) queryFilter {
	return or(between(field, window.From, window.To), terms(field, others...))
}

// EachReceiptInWindow visits the receipts that list an id of a window or one of the others.
func (a *Archive) EachReceiptInWindow(
	ctx context.Context, kind format.Kind, window archival.IDWindow, others []int64, visit func(*format.Receipt) error,
) error {
	return a.eachReceipt(ctx, inWindowOr(listedIDsField(kind), window, others), visit)
}

// EachEndTime reads doc values, which is many times faster than reading scattered documents.
func (a *Archive) EachEndTime(
	ctx context.Context, after format.RunID, window archival.IDWindow, others []int64, visit func(format.Ref, int64),
) error {
	filter := and(writtenSince(after+1), inWindowOr(fieldEnds, window, others))
	fields := []any{"stamp", object{"field": fieldEndTimes, "format": "epoch_millis"}}
	read := func(ctx context.Context, chunk scanChunk, visit func([]searchHit) error) error {
		return a.scroll(ctx, chunk.index, with(headersQuery(chunk.filter), object{"docvalue_fields": fields}), visit)
	}
	visitPage := func(hits []searchHit) error {
		for _, hit := range hits {
			if header, err := format.ParseHeader(hit.header); err == nil {
				for _, at := range gjson.Get(hit.fields, string(fieldEndTimes)).Array() {
					visit(header.Ref(), at.Int())
				}
			}
		}
		return nil
	}
	return eachPage(ctx, a, format.KindRelationship, filter, read, visitPage)
}

// RewriteVersions stores what edit makes of the named versions, each under its old _id.
func (a *Archive) RewriteVersions(ctx context.Context, kind format.Kind, refs []format.Ref, edit archival.Edit) error {
	return a.rewrite(ctx, kind, versionsNamed(refs), edit)
}

// RewriteRelationshipsOf stores what edit makes of the relationships of these nodes, each under its old _id.
func (a *Archive) RewriteRelationshipsOf(ctx context.Context, nodes []format.Entity, edit archival.Edit) error {
	return a.rewrite(ctx, format.KindRelationship, endingOn(nodes), edit)
}

func (a *Archive) rewrite(ctx context.Context, kind format.Kind, filter queryFilter, edit archival.Edit) error {
	return a.eachHitPage(ctx, kind, filter, func(hits []searchHit) error {
		var ids []string
		var stored []archival.Version
		for _, hit := range hits {
			if document, damage := hit.document(); damage == nil {
				ids = append(ids, hit.id)
				stored = append(stored, archival.Version{Index: hit.index, Document: document})
			}
		}
		edited := slices.Clone(stored)
		if err := edit(edited); err != nil {
			return err
		}

		var writes []*archival.Write
		for i := range edited {
			if version := &edited[i]; *version != stored[i] {
				raw := &archival.RawDocument{ID: ids[i], Source: version.EncodeUnder(ids[i])}
				write := &archival.Write{Index: version.Index, Document: &version.Document, Replacement: raw}
				writes = append(writes, write)
			}
		}
		if err := a.store(ctx, writes); err != nil {
			return usererror.Wrap("rewrite documents", err)
		}
		return archival.FirstRejection(writes)
	})
}
