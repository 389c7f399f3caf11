package elastic

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/retry"
)

// maxBulkBytes limits the content in one bulk request, unless a single document is larger.
const maxBulkBytes = 8 << 20

// Create stores documents durably, and never replaces one. When it returns nil, each is stored or Rejected.
func (a *Archive) Create(ctx context.Context, writes []*archival.Write) error {
	pending := make([]*archival.Write, 0, len(writes))
	for _, write := range writes {
		if len(write.Document.Content) > format.LargeBytes {
			write.Rejected = a.oversized.recall(write.Document.Header)
		}
		if write.Rejected == nil {
			pending = append(pending, write)
		}
	}
	if err := a.store(ctx, pending); err != nil {
		return fmt.Errorf("write to the archive: %w", err)
	}
	return nil
}

// store sends writes in requests of a safe size.
func (a *Archive) store(ctx context.Context, writes []*archival.Write) error {
	for len(writes) > 0 {
		batch := firstBatch(writes)
		if err := a.storeBatch(ctx, batch); err != nil {
			return err
		}
		writes = writes[len(batch):]
	}
	return nil
}

// firstBatch returns as many of the first writes as fit one request, and one at least.
func firstBatch(writes []*archival.Write) []*archival.Write {
	total := 0
	for i, write := range writes {
		total += len(write.Document.Content)
		if i > 0 && total >= maxBulkBytes {
			return writes[:i]
		}
	}
	return writes
}

// errRequestTooLarge ends the retries of a request that is too large for the server, or for a proxy in front of it.
var errRequestTooLarge = errors.New("the request is too large")

// storeBatch waits for a busy server, and halves a request that is too large. It rejects a document for its size only
// if that was refused in a request of its own.
func (a *Archive) storeBatch(ctx context.Context, writes []*archival.Write) error {
	total := len(writes)
	// These describe the last attempt. Each attempt sends only what the one before left unwritten.
	var short *shortage
	var sentAlone bool
	err := withRetries(ctx, func() (err error) {
		body := a.bulkBody(writes)
		sentAlone = len(writes) == 1
		sent := len(writes)
		writes, err = a.sendBulk(ctx, writes, body)
		short = a.Server.shortageOf(err, int64(len(body)))
		if short.neverFits() || (!sentAlone && short.worthSplitting()) {
			return errRequestTooLarge
		}
		if len(writes) < sent {
			return retry.AfterProgress(int64(total-len(writes)), err)
		}
		return err
	})
	waitedInVain := Transient(err) && short.crowdedOut()
	tooLarge := waitedInVain || errors.Is(err, errRequestTooLarge)
	if !tooLarge {
		return err
	}
	if !sentAlone {
		return a.storeHalves(ctx, writes)
	}
	write := writes[0]
	write.Rejected = &tooLargeError{verb: "store", bytes: int64(len(write.Document.Content)), shortage: short}
	if waitedInVain {
		a.oversized.remember(write.Document.Header, write.Rejected)
	}
	return nil
}

func (a *Archive) storeHalves(ctx context.Context, writes []*archival.Write) error {
	for half := range slices.Chunk(writes, (len(writes)+1)/2) {
		if err := a.storeBatch(ctx, half); err != nil {
			return err
		}
	}
	return nil
}

// bulkBody has two lines for each write: the action with the index and the _id, and then the document.
func (a *Archive) bulkBody(writes []*archival.Write) []byte {
	const overhead = 400 // the bytes of an action and of a document's metadata, roughly
	capacity := 0
	for _, write := range writes {
		capacity += overhead + len(write.Document.Content)
	}
	body := make([]byte, 0, capacity)
	action := a.Server.bulkAction("create")
	var metadata []byte
	for _, write := range writes {
		if write.Replacement != nil {
			body = a.appendWrite(body, "index", write.Index, write.Replacement.ID, write.Replacement.Source)
			continue
		}
		metadata = write.Document.AppendMetadata(metadata[:0])

		body = append(body, action...)
		body = append(body, write.Index...)
		body = append(body, `","_id":"`...)
		body = write.Document.AppendID(body, metadata)
		body = append(body, "\"}}\n"...)

		body = append(body, metadata...)
		body = append(body, write.Document.Content...)
		body = append(body, "}\n"...)
	}
	return body
}

// appendAction appends the line that begins an item of a bulk request. The _id may be any text.
func (a *Archive) appendAction(body []byte, action, index, id string) []byte {
	quotedID, _ := json.Marshal(id) // A string cannot fail.
	return fmt.Appendf(body, "%s%s\",\"_id\":%s}}\n", a.Server.bulkAction(action), index, quotedID)
}

// appendWrite is appendAction followed by a source, which must be on one line.
func (a *Archive) appendWrite(body []byte, action, index, id, source string) []byte {
	body = a.appendAction(body, action, index, id)
	body = append(body, source...)
	return append(body, '\n')
}

// sendBulk makes one attempt. It returns the writes that are still to be made, and an error that says why.
func (a *Archive) sendBulk(ctx context.Context, writes []*archival.Write, body []byte) ([]*archival.Write, error) {
	answer, err := a.once(ctx, esapi.BulkRequest{
		Body:       bytes.NewReader(body),
		FilterPath: []string{"errors", "items.*.status", "items.*.error"},
	})
	if err != nil {
		return writes, err
	}
	if answer.Get("errors").Raw == "false" && answer.Get("items.#").Int() == int64(len(writes)) {
		return nil, nil
	}
	items := answer.Get("items.#.*").Array()
	if len(items) != len(writes) {
		return writes, partialError(fmt.Sprintf("%d of %d writes were answered", len(items), len(writes)))
	}

	var unwritten []*archival.Write
	var lastRefusal error
	for i, item := range items {
		status := int(item.Get("status").Int())
		// A conflict means that the document is there already, because an equal _id means equal bytes.
		if status == http.StatusCreated || status == http.StatusOK || status == http.StatusConflict {
			continue
		}
		refused := a.decodeHTTPError(status, item.Get("error"))
		switch {
		case refused.Type == mapperParsingException, refused.Type == documentParsingException:
			writes[i].Rejected = refused
		case refused.transient():
			unwritten = append(unwritten, writes[i])
			lastRefusal = refused
		default:
			return writes, refused
		}
	}
	return unwritten, lastRefusal
}
