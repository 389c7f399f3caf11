package ui

import (
	"context"
	"log/slog"
	"net/http"

	"golang.org/x/time/rate"

	"github.com/coldgraph/coldgraph/archival/audit"
)

// Anyone can have a login refused. So the access log takes only so many of those at once, and then one a second.
const refusedLoginsAtOnce = 30

func newStrangersLimit() *rate.Limiter { return rate.NewLimiter(1, refusedLoginsAtOnce) }

// writeToLog is for what must not happen unless the access log has it.
func (s *Site) writeToLog(ctx context.Context, entry audit.Entry) error {
	archive, err := s.openArchive(ctx)
	if err != nil {
		return err
	}
	return audit.Write(ctx, archive, entry)
}

// noteInLog is for what happens whether or not the access log has it.
func (s *Site) noteInLog(ctx context.Context, entry audit.Entry) {
	archive, err := s.openArchive(ctx)
	if err != nil {
		slog.Warn("the access log lacks an entry", "user", entry.User, "action", entry.Action, "error", err)
		return
	}
	audit.Note(ctx, archive, entry)
}

// noteRefusedLogin takes only the user from who, if that is known.
func (s *Site) noteRefusedLogin(r *http.Request, who audit.Caller, why string) {
	if !s.strangers.Allow() {
		return
	}
	entry := audit.Entry{Caller: callerOf(r), Action: audit.Login, Outcome: audit.Refused, Detail: why}
	entry.User = who.User
	entry.UserID = who.UserID
	s.noteInLog(r.Context(), entry)
}
