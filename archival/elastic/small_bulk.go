package elastic

import (
	"bytes"
	"context"
	"net/http"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
)

// This file writes records and log entries in bulk. They are small, so none of it deals with size as bulk.go must.

// sendSmallBulk makes one attempt. It is no failure if a document that should be created is there already.
func (a *Archive) sendSmallBulk(ctx context.Context, bulk []byte) error {
	if len(bulk) == 0 {
		return nil
	}
	answer, err := a.once(ctx, esapi.BulkRequest{Body: bytes.NewReader(bulk)})
	if err != nil {
		return err
	}
	for _, item := range answer.Get("items").Array() {
		outcome := item.Get("*")
		status := int(outcome.Get("status").Int())
		if outcome.Get("error").Exists() && status != http.StatusConflict {
			return a.decodeHTTPError(status, outcome.Get("error"))
		}
	}
	return nil
}

// copyDocuments copies from one index to another, as far as choose says so. It begins anew after a passing failure,
// which is harmless.
func (a *Archive) copyDocuments(ctx context.Context, from, to string, choose func(id string) archival.CopyMode) error {
	const documentsPerPage = 200
	actions := map[archival.CopyMode]string{archival.CopyAlways: "index", archival.CopyIfAbsent: "create"}
	copyPage := func(hits []searchHit) error {
		var bulk []byte
		for _, hit := range hits {
			if action, isWanted := actions[choose(hit.id)]; isWanted {
				oneLine := gjson.Get(hit.source, "@ugly").Raw // Someone may have edited the document by hand.
				bulk = a.appendWrite(bulk, action, to, hit.id, oneLine)
			}
		}
		return a.sendSmallBulk(ctx, bulk)
	}
	query := object{"size": documentsPerPage, "query": and()}
	if err := withRetries(ctx, func() error { return a.scroll(ctx, from, query, copyPage) }); err != nil {
		return err
	}
	return a.refresh(ctx, to)
}
