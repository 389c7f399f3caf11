package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/coldgraph/coldgraph/archival/audit"
)

// A Caller is the one in whose name a Service works.
type Caller struct {
	audit.Caller
	// IsAnalyst limits the caller to changing their own snapshots, and keeps every password from them.
	IsAnalyst bool
}

// An Owner is whoever has created a snapshot.
type Owner struct {
	Name string `json:"name"`
	ID   string `json:"id,omitempty"` // of a company login
}

func (c Caller) asOwner() Owner { return Owner{Name: c.User, ID: c.UserID} }

// mayChange goes by the id, since a name may pass to someone else.
func (c Caller) mayChange(record *Record) bool {
	return !c.IsAnalyst || (c.UserID != "" && c.UserID == record.Owner.ID)
}

// forbidden refuses a change to someone else's snapshot.
func forbidden(record *Record, hint string) error {
	cause := fmt.Sprintf("%s belongs to %s", record.Name, cmp.Or(record.Owner.Name, "the admins"))
	return refuse(ErrForbidden, "name", cause, hint)
}

// note adds a request to the access log. It leaves out one that failed for a server's sake, which the caller repeats.
func (s *Service) note(ctx context.Context, action audit.Action, name, detail string, err error) {
	entry := audit.Entry{Caller: s.Caller.Caller, Action: action, Outcome: audit.Done, Detail: detail}
	if IsValidName(name) {
		entry.Snapshot = name
	}
	refusal, refused := AsRefusal(err)
	switch {
	case errors.Is(err, ErrInvalid):
		entry.Outcome = audit.Refused
		entry.Detail = "the value of " + refusal.Setting + " is wrong" // The cause may quote a key.
	case refused:
		entry.Outcome = audit.Refused
		entry.Detail = refusal.Cause
	case err != nil:
		return
	}
	audit.Note(ctx, s.Archive, entry)
}
