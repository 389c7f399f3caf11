package elastic

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"github.com/coldgraph/coldgraph/archival/format"
)

const bulkBytes = 8 << 20

// A Write is a document on its way to an index that Shelve named.
type Write struct {
	Index    string
	Document *format.Document
	// Rejected is set by Create if the server will never take this document, though it takes others.
	Rejected error
}

// Create stores documents durably, and never replaces one. When it returns nil, each is stored or Rejected.
func (a *Archive) Create(ctx context.Context, writes []*Write) error {
	for len(writes) > 0 {
		count, bytes := 1, len(writes[0].Document.Content)
		for ; count < len(writes) && bytes+len(writes[count].Document.Content) < bulkBytes; count++ {
			bytes += len(writes[count].Document.Content)
		}
		pending := writes[:count]
		err := Retry(ctx, func() (err error) {
			pending, err = a.bulk(ctx, pending, bytes)
			return err
		})
		if err != nil {
			return fmt.Errorf("write to the archive: %w", err)
		}
		writes = writes[count:]
	}
	return nil
}

// bulk returns the writes that are still to be made, with the reason.
func (a *Archive) bulk(ctx context.Context, writes []*Write, contentBytes int) ([]*Write, error) {
	const overhead = 400 // of an action and a head, roughly
	body, head := make([]byte, 0, contentBytes+overhead*len(writes)), []byte(nil)
	for _, write := range writes {
		head = write.Document.AppendHead(head[:0])
		body = append(append(append(body, a.Server.createAction()...), write.Index...), `","_id":"`...)
		body = append(write.Document.AppendID(body, head), "\"}}\n"...)
		body = append(append(append(body, head...), write.Document.Content...), "}\n"...)
	}
	answer, err := a.once(ctx, esapi.BulkRequest{Body: bytes.NewReader(body), FilterPath: []string{"errors", "items.*.status", "items.*.error"}})
	if hasStatus(err, http.StatusRequestEntityTooLarge) {
		return a.bulkInHalves(ctx, writes, contentBytes, err)
	}
	if err != nil {
		return writes, err
	}
	if answer.Get("errors").Raw == "false" && answer.Get("items.#").Int() == int64(len(writes)) {
		return nil, nil
	}
	items := answer.Get("items.#.create").Array()
	if len(items) != len(writes) {
		return writes, partialError(fmt.Sprintf("%d of %d writes were answered", len(items), len(writes)))
	}
	var again []*Write
	for i, item := range items {
		switch refused := refusal(int(item.Get("status").Int()), item.Get("error")); {
		case refused.Status == http.StatusCreated, refused.Status == http.StatusConflict: // an equal _id means equal bytes
		case refused.Type == "mapper_parsing_exception", refused.Type == "document_parsing_exception":
			writes[i].Rejected = refused
		case !refused.transient():
			return writes, refused
		default:
			again, err = append(again, writes[i]), refused
		}
	}
	return again, err
}

// bulkInHalves meets a server or a proxy that takes less in one request than Elasticsearch does by default.
func (a *Archive) bulkInHalves(ctx context.Context, writes []*Write, contentBytes int, tooLarge error) ([]*Write, error) {
	if len(writes) == 1 {
		writes[0].Rejected = tooLarge
		return nil, nil
	}
	first, second := writes[:len(writes)/2], writes[len(writes)/2:]
	if again, err := a.bulk(ctx, first, contentBytes/2); err != nil {
		return slices.Concat(again, second), err
	}
	return a.bulk(ctx, second, contentBytes/2)
}
