package elastic

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// Load reads the latest state of a record into body, which it leaves alone if there is none.
func (a *Archive) Load(ctx context.Context, id string, body any) (archival.ETag, error) {
	source, etag, err := a.get(ctx, a.Names().State(), id)
	if err == nil && etag.Exists() {
		err = json.Unmarshal([]byte(source.Get("body").Raw), body)
	}
	if err != nil {
		return archival.ETag{}, usererror.Wrap("read the record "+id, err)
	}
	return etag, nil
}

// Save writes a record if it still has the ETag that was read, and fails with ErrConflict otherwise.
// Unless the record exists, Prepare must have run.
func (a *Archive) Save(
	ctx context.Context, record archival.Record, read archival.ETag,
) (archival.ETag, error) {
	if read.Needs > archival.StateRevision {
		cause := fmt.Sprintf("a newer coldgraph wrote the record %s, and this one would drop a part of it", record.ID)
		return archival.ETag{}, usererror.New(cause, "upgrade coldgraph")
	}
	stored := struct {
		archival.Record
		Needs int `json:"needs"`
	}{record, archival.StateRevision}

	request := esapi.IndexRequest{Index: a.Names().State(), DocumentID: url.PathEscape(record.ID)}
	if record.Kind != "" {
		request.Refresh = "true" // so that a search by kind finds it at once
	}
	etag, err := a.compareAndSet(ctx, request, stored, read)
	// Whoever only changes a record has had no need of Prepare, so the index may still be as format 1 made it.
	if hasType(err, unknownFieldException) {
		if err := a.extendCommon(ctx, request.Index); err != nil {
			return archival.ETag{}, err
		}
		etag, err = a.compareAndSet(ctx, request, stored, read)
	}
	if err != nil {
		return archival.ETag{}, fmt.Errorf("save the record %s: %w", record.ID, err)
	}
	return etag, nil
}

// NewestRecords returns up to limit records of a kind, newest first.
func (a *Archive) NewestRecords(ctx context.Context, kind string, limit int) ([]archival.StoredRecord, error) {
	query := object{"size": limit, "query": terms(fieldRecordKind, kind), "sort": object{"at": "desc"}}
	answer, err := a.search(ctx, a.Names().State(), query)
	if err != nil {
		return nil, fmt.Errorf("list the %s records: %w", kind, err)
	}
	hits, _ := hitsOf(answer)
	return recordsOf(hits), nil
}

// AllRecords returns every record of a kind, in no order.
func (a *Archive) AllRecords(ctx context.Context, kind string) (records []archival.StoredRecord, err error) {
	const recordsPerPage = 200
	query := object{"size": recordsPerPage, "query": terms(fieldRecordKind, kind)}
	err = withRetries(ctx, func() error {
		records = nil
		return a.scroll(ctx, a.Names().State(), query, func(hits []searchHit) error {
			records = append(records, recordsOf(hits)...)
			return nil
		})
	})
	if isMissingIndex(err) {
		return nil, nil
	}
	return records, err
}

func recordsOf(hits []searchHit) []archival.StoredRecord {
	records := make([]archival.StoredRecord, len(hits))
	for i, hit := range hits {
		body := gjson.Get(hit.source, "body").Raw
		records[i] = archival.StoredRecord{Index: hit.index, ID: hit.id, Body: json.RawMessage(body)}
	}
	return records
}

// get reads a document in real time. It returns the zero ETag if the document, or its index, is missing.
func (a *Archive) get(ctx context.Context, index, id string) (gjson.Result, archival.ETag, error) {
	answer, err := a.call(ctx, func() esapi.Request {
		return esapi.GetRequest{Index: index, DocumentID: url.PathEscape(id), Preference: a.Server.readPreference()}
	})
	if err != nil && !hasStatus(err, http.StatusNotFound) {
		return gjson.Result{}, archival.ETag{}, err
	}
	if answer.Get("found").Bool() && !answer.Get("_source").Exists() {
		cause := "the index " + index + " does not keep the _source of its documents"
		return gjson.Result{}, archival.ETag{}, usererror.New(cause, "`coldgraph doctor` says what to do")
	}
	return answer.Get("_source"), etagOf(answer), nil
}

// compareAndSet writes a document if it still has the ETag that was read, and fails with ErrConflict otherwise.
func (a *Archive) compareAndSet(
	ctx context.Context, request esapi.IndexRequest, document any, read archival.ETag,
) (archival.ETag, error) {
	text, err := json.Marshal(document)
	if err != nil {
		return archival.ETag{}, fmt.Errorf("encode it: %w", err)
	}
	if read.Exists() {
		request.IfSeqNo = &read.SequenceNumber
		request.IfPrimaryTerm = &read.PrimaryTerm
	} else {
		request.OpType = "create"
	}
	attempts := 0
	answer, err := a.call(ctx, func() esapi.Request {
		attempts++
		request.Body = bytes.NewReader(text)
		return request
	})
	if !hasStatus(err, http.StatusConflict) {
		return etagOf(answer), err
	}
	if attempts == 1 {
		return archival.ETag{}, archival.ErrConflict
	}

	// An earlier attempt may have succeeded, and only its answer was lost. Meeting our own write is no conflict.
	id, _ := url.PathUnescape(request.DocumentID)
	stored, etag, err := a.get(ctx, request.Index, id)
	if err != nil {
		return archival.ETag{}, err
	}
	if stored.Raw != string(text) {
		return archival.ETag{}, archival.ErrConflict
	}
	return etag, nil
}

func etagOf(answer gjson.Result) archival.ETag {
	return archival.ETag{
		SequenceNumber: int(answer.Get("_seq_no").Int()),
		PrimaryTerm:    int(answer.Get("_primary_term").Int()),
		Needs:          int(answer.Get("_source.needs").Int()),
	}
}
