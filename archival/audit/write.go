package audit

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/coldgraph/coldgraph/archival"
)

const writeTimeout = 10 * time.Second

var errWriteTimeout = errors.New("Elasticsearch has not taken an entry of the access log in " + writeTimeout.String())

// Write stores an entry, also if ctx has ended: what was done before an interruption must still be recorded.
func Write(ctx context.Context, log archival.AccessLog, entry Entry) error {
	return store(context.WithoutCancel(ctx), log, []archival.LogEntry{entry.stamped()})
}

// Note is Write for what has happened already, or would go on anyway. If the archive does not take the entry, it goes
// to the process's own log. An archive that does not exist has nothing to protect, and gets no entry.
func Note(ctx context.Context, log archival.AccessLog, entry Entry) {
	err := Write(ctx, log, entry)
	if err != nil && !errors.Is(err, archival.ErrNoArchive) {
		reportUnstored(entry, err)
	}
}

func store(ctx context.Context, log archival.AccessLog, entries []archival.LogEntry) error {
	ctx, cancel := context.WithTimeoutCause(ctx, writeTimeout, errWriteTimeout)
	defer cancel()
	return log.AppendToLog(ctx, entries)
}

func reportUnstored(entry Entry, cause error) {
	slog.Warn("the access log lacks this entry",
		"user", entry.User, "via", entry.Via, "action", entry.Action, "outcome", entry.Outcome,
		"snapshot", entry.Snapshot, "detail", entry.Detail, "query", entry.Query, "error", cause)
}
