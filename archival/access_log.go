package archival

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// An AccessLog keeps entries that are only ever added. Package audit says what they hold.
type AccessLog interface {
	// AppendToLog stores entries durably. An entry whose ID is there already stays as it is. It fails with
	// ErrNoArchive, and creates nothing, if Prepare has never run.
	AppendToLog(ctx context.Context, entries []LogEntry) error
	// ReadLog returns the bodies of the entries that match, newest first. It sees all that was appended.
	ReadLog(ctx context.Context, query LogQuery) ([]json.RawMessage, error)
}

// ErrNoArchive says that nothing was ever stored under the prefix.
var ErrNoArchive = errors.New("there is no archive under this prefix")

// A LogEntry is an entry on its way into the access log. A LogQuery selects by all of its fields but ID and Body.
type LogEntry struct {
	ID                     string
	At                     time.Time
	User, Action, Snapshot string
	Body                   any
}

// A LogQuery selects entries of the access log. A field that is zero selects all.
type LogQuery struct {
	Since, Before          time.Time
	User, Action, Snapshot string
	ExceptAction           string
	Limit                  int // from 1 to MaxListed
}
