package elastic

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"
)

// ErrConflict says that someone else changed a record since it was read.
var ErrConflict = errors.New("the record was changed by another process")

// A Revision identifies one state of a record. The zero Revision is that of a record that does not exist.
type Revision struct{ sequence, term int }

// Exists reports whether there was a record.
func (r Revision) Exists() bool { return r.term != 0 }

func revisionOf(answer gjson.Result) Revision {
	return Revision{int(answer.Get("_seq_no").Int()), int(answer.Get("_primary_term").Int())}
}

// A Record is a document of the state index.
type Record struct {
	ID   string    `json:"-"`
	Kind string    `json:"kind"` // what List finds it by; a record without one is not listed, and is cheaper to save
	At   time.Time `json:"at"`   // what List orders by
	Body any       `json:"body"`
}

// Load reads the latest state of a record into body, which it leaves alone if there is none.
func (a *Archive) Load(ctx context.Context, id string, body any) (Revision, error) {
	source, revision, err := a.get(ctx, a.Names.State(), id)
	if err == nil && revision.Exists() {
		err = json.Unmarshal([]byte(source.Get("body").Raw), body)
	}
	if err != nil {
		return Revision{}, fmt.Errorf("read the record %s: %w", id, err)
	}
	return revision, nil
}

// Save writes a record if it is still at the revision that was read, and fails with ErrConflict otherwise.
// Prepare must have run.
func (a *Archive) Save(ctx context.Context, record Record, read Revision) (Revision, error) {
	request := esapi.IndexRequest{Index: a.Names.State(), DocumentID: url.PathEscape(record.ID)}
	if record.Kind != "" {
		request.Refresh = "true"
	}
	revision, err := a.swap(ctx, request, record, read)
	if err != nil {
		return Revision{}, fmt.Errorf("save the record %s: %w", record.ID, err)
	}
	return revision, nil
}

// Update applies change to a record, or to a zero one, until no other process gets in between. change reports
// whether there is anything to save.
func Update[T any](ctx context.Context, a *Archive, id, kind string, change func(*T) bool) error {
	for attempt := 1; ; attempt++ {
		var body T
		revision, err := a.Load(ctx, id, &body)
		if err != nil || !change(&body) {
			return err
		}
		_, err = a.Save(ctx, Record{ID: id, Kind: kind, At: time.Now(), Body: body}, revision)
		if !errors.Is(err, ErrConflict) || attempt == 20 {
			return err
		}
	}
}

// MaxListed is the most records that List returns.
const MaxListed = 10000

// List returns up to limit records of a kind, newest first.
func List[T any](ctx context.Context, a *Archive, kind string, limit int) ([]T, error) {
	answer, err := a.search(ctx, a.Names.State(), object{"size": limit, "query": Terms("kind", kind), "sort": object{"at": "desc"}})
	if err != nil {
		return nil, fmt.Errorf("list the %s records: %w", kind, err)
	}
	var bodies []T
	for _, hit := range answer.Get("hits.hits").Array() {
		var body T
		if err := json.Unmarshal([]byte(hit.Get("_source.body").Raw), &body); err != nil {
			return nil, fmt.Errorf("read the record %s: %w", hit.Get("_id").Str, err)
		}
		bodies = append(bodies, body)
	}
	return bodies, nil
}

// get reads a document in real time. One that is missing, also with its index, has the zero revision.
func (a *Archive) get(ctx context.Context, index, id string) (gjson.Result, Revision, error) {
	answer, err := a.call(ctx, func() esapi.Request { return esapi.GetRequest{Index: index, DocumentID: url.PathEscape(id)} })
	if hasStatus(err, http.StatusNotFound) {
		err = nil
	}
	return answer.Get("_source"), revisionOf(answer), err
}

// swap is compare-and-set. When an answer was lost, the repeat meets our own write, which is no conflict.
func (a *Archive) swap(ctx context.Context, request esapi.IndexRequest, document any, read Revision) (Revision, error) {
	text, err := json.Marshal(document)
	if err != nil {
		return Revision{}, fmt.Errorf("encode it: %w", err)
	}
	if read.Exists() {
		request.IfSeqNo, request.IfPrimaryTerm = &read.sequence, &read.term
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
		return revisionOf(answer), err
	}
	if attempts > 1 {
		id, _ := url.PathUnescape(request.DocumentID)
		if stored, revision, err := a.get(ctx, request.Index, id); err != nil || stored.Raw == string(text) {
			return revision, err
		}
	}
	return Revision{}, ErrConflict
}
