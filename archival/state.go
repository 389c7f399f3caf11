package archival

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// State keeps small JSON records beside the documents: the control record, run reports, snapshots and heartbeats.
type State interface {
	// Prepare creates the indices that every archive has. Whoever writes calls it first.
	Prepare(ctx context.Context) error
	// Ping fails within seconds if the records cannot be read, for callers that would rather say no than wait.
	Ping(ctx context.Context) error
	// Load reads a record into body, in real time. It leaves body alone if there is no such record.
	Load(ctx context.Context, id string, body any) (ETag, error)
	// Save writes a record if it still has the ETag that was read, and fails with ErrConflict otherwise. It refuses
	// a record that needs a newer program.
	Save(ctx context.Context, record Record, read ETag) (ETag, error)
	// NewestRecords returns up to limit records of a kind, newest first. The limit is at most MaxListed.
	NewestRecords(ctx context.Context, kind string, limit int) ([]StoredRecord, error)
	// AllRecords returns every record of a kind, in no order.
	AllRecords(ctx context.Context, kind string) ([]StoredRecord, error)
}

// MaxListed is the most records that List returns.
const MaxListed = 10000

// ErrConflict says that someone else changed a record since it was read.
var ErrConflict = errors.New("the record was changed by another process")

// An ETag identifies one state of a record. The zero ETag is that of a record that does not exist.
type ETag struct {
	SequenceNumber, PrimaryTerm int
	// Needs is the lowest StateRevision of a program that may write the record.
	Needs int
}

// StateRevision is that of this program. Raise it whenever a record gains a field that an older program must not drop.
const StateRevision = 2

// Exists reports whether there was a record.
func (e ETag) Exists() bool { return e.PrimaryTerm != 0 }

// A Record is a record on its way to be saved.
type Record struct {
	ID   string    `json:"-"`
	Kind string    `json:"kind"` // what List finds it by; a record without one is not listed, and is cheaper to save
	At   time.Time `json:"at"`   // what List orders by
	Body any       `json:"body"`
}

// A StoredRecord is a record whose body has not been decoded.
type StoredRecord struct {
	Index, ID string
	Body      json.RawMessage
}

// Update applies change to a record, or to a zero one, until no other process gets in between. change reports
// whether there is anything to save.
func Update[T any](ctx context.Context, state State, id, kind string, change func(*T) bool) error {
	const maxAttempts = 20
	for attempt := 1; ; attempt++ {
		var body T
		etag, err := state.Load(ctx, id, &body)
		if err != nil {
			return err
		}
		changed := change(&body)
		if !changed {
			return nil
		}
		_, err = state.Save(ctx, Record{ID: id, Kind: kind, At: time.Now(), Body: body}, etag)
		if !errors.Is(err, ErrConflict) || attempt == maxAttempts {
			return err
		}
	}
}

// List decodes up to limit records of a kind, newest first.
func List[T any](ctx context.Context, state State, kind string, limit int) ([]T, error) {
	records, err := state.NewestRecords(ctx, kind, limit)
	if err != nil {
		return nil, err
	}
	return decodeRecords[T](records)
}

// All decodes every record of a kind, in no order.
func All[T any](ctx context.Context, state State, kind string) ([]T, error) {
	records, err := state.AllRecords(ctx, kind)
	if err != nil {
		return nil, err
	}
	return decodeRecords[T](records)
}

func decodeRecords[T any](records []StoredRecord) ([]T, error) {
	var bodies []T
	for _, record := range records {
		var body T
		if err := json.Unmarshal(record.Body, &body); err != nil {
			return nil, fmt.Errorf(
				"read the record %s in %s: %w; restore that index from a backup, or delete the record",
				record.ID, record.Index, err)
		}
		bodies = append(bodies, body)
	}
	return bodies, nil
}
