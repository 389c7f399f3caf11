// Package audit keeps the access log: who has logged in, looked at archived data, or changed something.
//
// An entry never holds a value of the graph, so that an erasure has nothing to remove from the log. It names a subject
// by its entity, a query comes without its literals, and no error's text is kept, since that may quote a key.
//
// [Write] stores an entry before it returns. A [Queue] stores the gateway's queries in batches.
package audit

import (
	"crypto/rand"
	"sync/atomic"
	"time"

	"github.com/coldgraph/coldgraph/archival"
)

// An Entry is one line of the access log.
type Entry struct {
	At time.Time `json:"at"`
	Caller
	Action   Action  `json:"action"`
	Outcome  Outcome `json:"outcome"`
	Snapshot string  `json:"snapshot,omitempty"`
	Detail   string  `json:"detail,omitempty"`
	Query    string  `json:"query,omitempty"`
}

// Cursor returns the value of Filter.Before that selects the entries older than this one.
func (e Entry) Cursor() string { return e.At.UTC().Format(time.RFC3339Nano) }

// A Caller is whoever asks for something.
type Caller struct {
	// User is a name for people: the provider's, "token", "amqp", or "ann@host" for a command.
	User string `json:"user"`
	// UserID is the provider's id for a company login. Unlike a name, it never passes to someone else.
	UserID  string  `json:"user_id,omitempty"`
	Via     Channel `json:"via"`
	Address string  `json:"address,omitempty"` // of the client, or of the proxy in between
}

// A Channel is the way by which a request came.
type Channel string

// The channels.
const (
	ViaPage    Channel = "page"
	ViaAPI     Channel = "api"
	ViaGateway Channel = "gateway"
	ViaCLI     Channel = "cli"
	ViaAMQP    Channel = "amqp"
	// ViaSchedule is for the expiry that follows a scheduled run.
	ViaSchedule Channel = "schedule"
)

// An Action is what a caller asked for.
type Action string

// The actions. docs/audit.md says what each means.
const (
	Login  Action = "login"
	Logout Action = "logout"

	Create    Action = "create"
	Extend    Action = "extend"
	Rebuild   Action = "rebuild"
	Terminate Action = "terminate"

	Open    Action = "open"
	Access  Action = "access"
	Connect Action = "connect"
	Query   Action = "query"
	Poll    Action = "poll"

	Find          Action = "find"
	Export        Action = "export"
	Restore       Action = "restore"
	Erase         Action = "erase"
	Expire        Action = "expire"
	Hold          Action = "hold"
	Release       Action = "release"
	RestoreBackup Action = "restore-backup"
)

// Actions lists them all.
var Actions = []Action{
	Login, Logout, Create, Extend, Rebuild, Terminate, Open, Access, Connect, Query, Poll,
	Find, Export, Restore, Erase, Expire, Hold, Release, RestoreBackup,
}

// An Outcome says what became of a request.
type Outcome string

// The outcomes.
const (
	Done    Outcome = "done"
	Refused Outcome = "refused"
	Failed  Outcome = "failed"
	// Begun is for work whose end is not known yet. A command adds a second entry when it ends. A query does not.
	Begun Outcome = "begun"
)

// stamped gives an entry its time and its id, so that storing it again does not repeat it.
func (e Entry) stamped() archival.LogEntry {
	e.At = uniqueNow()
	return archival.LogEntry{
		ID:       rand.Text(),
		At:       e.At,
		User:     e.User,
		Action:   string(e.Action),
		Snapshot: e.Snapshot,
		Body:     e,
	}
}

var lastStamp atomic.Int64

// uniqueNow never returns a time twice, so that entries keep their order, and a page of the log can end between any
// two.
func uniqueNow() time.Time {
	for {
		last := lastStamp.Load()
		next := max(time.Now().UnixNano(), last+1)
		if lastStamp.CompareAndSwap(last, next) {
			return time.Unix(0, next).UTC()
		}
	}
}
