package elastic

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

const bulkBytes = 8 << 20

// Create stores documents durably, and never replaces one. When it returns nil, each is stored or Rejected.
func (a *Archive) Create(ctx context.Context, writes []*archival.Write) error {
	writes = slices.DeleteFunc(slices.Clone(writes), func(write *archival.Write) bool {
		if len(write.Document.Content) > format.LargeBytes {
			write.Rejected = a.oversized.recall(write.Document.Header)
		}
		return write.Rejected != nil
	})
	for len(writes) > 0 {
		count, bytes := 1, len(writes[0].Document.Content)
		for ; count < len(writes) && bytes+len(writes[count].Document.Content) < bulkBytes; count++ {
			bytes += len(writes[count].Document.Content)
		}
		if err := a.store(ctx, writes[:count]); err != nil {
			return fmt.Errorf("write to the archive: %w", err)
		}
		writes = writes[count:]
	}
	return nil
}

// errSplit ends the tries of a request that is too large for the server, or for a proxy in front of it.
var errSplit = errors.New("the request is too large")

// store waits for a busy server, and halves a request that is too large. It rejects a document for its size only if
// that was refused in a request of its own.
func (a *Archive) store(ctx context.Context, writes []*archival.Write) error {
	var short *shortage
	var alone bool
	err := Retry(ctx, func() (err error) {
		body := a.bulkBody(writes)
		alone = len(writes) == 1
		writes, err = a.bulk(ctx, writes, body)
		short = a.Server.shortageOf(err, int64(len(body)))
		if short.hopeless() || (!alone && short.bulky()) {
			return errSplit
		}
		return err
	})
	outwaited := Transient(err) && short.crowdedOut()
	switch {
	case !errors.Is(err, errSplit) && !outwaited:
		return err
	case alone:
		document := writes[0].Document
		writes[0].Rejected = &tooLargeError{"store", int64(len(document.Content)), short}
		if outwaited {
			a.oversized.remember(document.Header, writes[0].Rejected)
		}
		return nil
	}
	for half := range slices.Chunk(writes, (len(writes)+1)/2) {
		if err := a.store(ctx, half); err != nil {
			return err
		}
	}
	return nil
}

func (a *Archive) bulkBody(writes []*archival.Write) []byte {
	const overhead = 400 // of an action and a head, roughly
	size := 0
	for _, write := range writes {
		size += overhead + len(write.Document.Content)
	}
	body, head := make([]byte, 0, size), []byte(nil)
	for _, write := range writes {
		head = write.Document.AppendMetadata(head[:0])
		body = append(append(append(body, a.Server.createAction()...), write.Index...), `","_id":"`...)
		body = append(write.Document.AppendID(body, head), "\"}}\n"...)
		body = append(append(append(body, head...), write.Document.Content...), "}\n"...)
	}
	return body
}

// bulk returns the writes that are still to be made, with the reason.
func (a *Archive) bulk(ctx context.Context, writes []*archival.Write, body []byte) ([]*archival.Write, error) {
	outcomes := []string{"errors", "items.*.status", "items.*.error"}
	answer, err := a.once(ctx, esapi.BulkRequest{Body: bytes.NewReader(body), FilterPath: outcomes})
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
	var again []*archival.Write
	for i, item := range items {
		switch refused := a.refusal(int(item.Get("status").Int()), item.Get("error")); {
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
