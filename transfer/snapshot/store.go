package snapshot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
)

// Closed records are stored as a kind of their own, so that what an agent reads does not grow with the years.
const (
	openKind   = "snapshot"
	closedKind = "snapshot-settled"
	// supersededKind is that of the copy which is kept of an ended snapshot when its name is used again.
	supersededKind = "snapshot-superseded"
)

const (
	maxClosedListed   = 500 // Older records are still found by name.
	maxChangeAttempts = 50
)

// A RecordStore keeps the records in the archive's state index. It returns an expired snapshot as Terminated, whether
// or not an agent has noticed yet.
type RecordStore struct{ State archival.State }

func recordID(name string) string { return "snapshot:" + name }

// Load returns the latest record of a name, or the zero Record.
func (s RecordStore) Load(ctx context.Context, name string) (*Record, error) {
	var record Record
	if _, err := s.State.Load(ctx, recordID(name), &record); err != nil {
		return nil, err
	}
	record.terminateIfExpired()
	return &record, nil
}

// Change applies edit to the latest record and saves it. If another process saved the record in between, it starts
// again, so edit may be called several times. It saves nothing if edit fails or the record is unchanged. When edit
// fails, the record is returned along with that error.
func (s RecordStore) Change(ctx context.Context, name string, edit func(*Record) error) (*Record, error) {
	for attempt := 1; ; attempt++ {
		var record Record
		etag, err := s.State.Load(ctx, recordID(name), &record)
		if err != nil {
			return nil, err
		}
		stored := record
		stored.Outbox = slices.Clone(record.Outbox) // Edits change its elements in place.

		record.terminateIfExpired()
		if err := edit(&record); err != nil {
			return &record, err
		}
		if reflect.DeepEqual(record, stored) {
			return &record, nil
		}
		err = s.save(ctx, name, record, etag)
		if !errors.Is(err, archival.ErrConflict) || attempt == maxChangeAttempts {
			return &record, err
		}
	}
}

func (s RecordStore) save(ctx context.Context, name string, record Record, read archival.ETag) error {
	kind := openKind
	if record.IsClosed() {
		kind = closedKind
	}
	_, err := s.State.Save(ctx, archival.Record{ID: recordID(name), Kind: kind, At: time.Now(), Body: record}, read)
	return err
}

// ListOpen returns the records that an agent may have work for, oldest request first. They may be a little stale. If
// some are damaged, it returns the others along with ErrDamaged.
func (s RecordStore) ListOpen(ctx context.Context) ([]*Record, error) {
	records, err := s.list(ctx, openKind, archival.MaxListed)
	slices.SortFunc(records, func(a, b *Record) int { return a.Requested.Compare(b.Requested) })
	return records, err
}

// listRecent returns the open records and the latest closed ones, newest request first. If only some cannot be read, it
// returns the others along with the error.
func (s RecordStore) listRecent(ctx context.Context) ([]*Record, error) {
	open, openErr := s.ListOpen(ctx)
	if openErr != nil && !errors.Is(openErr, ErrDamaged) {
		return nil, openErr
	}
	records, closedErr := s.list(ctx, closedKind, maxClosedListed)
	for _, record := range open {
		// A record that was closed between the two searches is found by both.
		sameName := func(other *Record) bool { return other.Name == record.Name }
		if !slices.ContainsFunc(records, sameName) {
			records = append(records, record)
		}
	}
	slices.SortFunc(records, func(a, b *Record) int { return b.Requested.Compare(a.Requested) })
	return records, cmp.Or(closedErr, openErr)
}

// saveSuperseded keeps an ended snapshot for the history. Doing so again is harmless.
func (s RecordStore) saveSuperseded(ctx context.Context, record Record) error {
	record.Location = Location{}
	record.Outbox = nil
	id := fmt.Sprintf("%s:%d", recordID(record.Name), record.Requested.UnixNano())
	return archival.Update(ctx, s.State, id, supersededKind, func(stored *Record) (changed bool) {
		*stored = record
		return true
	})
}

func (s RecordStore) listSuperseded(ctx context.Context) ([]*Record, error) {
	return archival.List[*Record](ctx, s.State, supersededKind, maxClosedListed)
}

// list returns the records that can be decoded, and the error about the first that cannot.
func (s RecordStore) list(ctx context.Context, kind string, limit int) (records []*Record, damage error) {
	found, err := s.State.NewestRecords(ctx, kind, limit)
	if err != nil {
		return nil, err
	}
	for _, stored := range found {
		var record Record
		err := json.Unmarshal(stored.Body, &record)
		if err == nil && recordID(record.Name) != stored.ID {
			err = errors.New("it lacks the snapshot's name")
		}
		if err != nil {
			damage = cmp.Or(damage, damaged(stored, err))
			continue
		}
		record.terminateIfExpired()
		records = append(records, &record)
	}
	return records, damage
}

const archiveIDRecord = "snapshot-owner"

type storedArchiveID struct {
	ID string `json:"mark"`
}

// ArchiveID returns the token that marks this archive's containers and files. It tells them from those of an archive
// with the same prefix in another cluster. It is empty until the first snapshot is requested.
func (s RecordStore) ArchiveID(ctx context.Context) (string, error) {
	var stored storedArchiveID
	if _, err := s.State.Load(ctx, archiveIDRecord, &stored); err != nil {
		return "", err
	}
	return stored.ID, nil
}

func (s RecordStore) ensureArchiveID(ctx context.Context) error {
	return archival.Update(ctx, s.State, archiveIDRecord, "", func(stored *storedArchiveID) (changed bool) {
		if stored.ID != "" {
			return false
		}
		stored.ID = NewToken()
		return true
	})
}
