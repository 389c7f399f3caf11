package runs

import (
	"context"
	"fmt"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A Recovery is a `backup restore` that is not finished. Package backup does the work.
type Recovery struct {
	// Backup is what is restored. Newest is the newest backup that the repository had when that began.
	Backup string        `json:"backup"`
	Newest string        `json:"newest"`
	Stage  RecoveryStage `json:"stage"`
}

// A RecoveryStage is what a Recovery has to do next.
type RecoveryStage string

// The stages, in their order.
const (
	RecoverIndices RecoveryStage = "indices"
	RecoverReapply RecoveryStage = "reapply"
	RecoverSettle  RecoveryStage = "settle" // the archive is whole, and open to all
)

// ErrRecovering says that the archive is half restored. It counts as an outage, so that no request fails for good.
var ErrRecovering = &usererror.Error{
	Cause: "the archive is being restored from a backup",
	Hint:  "wait for that or, if it has stopped, run `coldgraph backup restore` to finish it",
	Err:   archival.ErrUnavailable,
}

type recovererKey struct{}

// AsRecoverer returns a context under which a half restored archive can be read, and its lease taken.
func AsRecoverer(ctx context.Context) context.Context {
	return context.WithValue(ctx, recovererKey{}, true)
}

// IsHalfRestored reports whether a restore from a backup keeps the archive closed.
func (c *Control) IsHalfRestored() bool {
	return c.Recovery != nil && c.Recovery.Stage != RecoverSettle
}

func (c *Control) checkOpen(ctx context.Context) error {
	if c.IsHalfRestored() && ctx.Value(recovererKey{}) == nil {
		return ErrRecovering
	}
	return nil
}

// A Gap is the batches that the source went through after a backup, and of which the restored archive has no receipt.
type Gap struct {
	Backup string `json:"backup"`
	// After is the last batch that the backup knows, if any. Through is the last that the source's marker names.
	After   string `json:"after,omitempty"`
	Through string `json:"through"`
	// UnknownRun is the run of that batch, if it began after the backup.
	UnknownRun format.RunID `json:"unknown_run,omitzero"`
}

// describe says in sentences what the gap means, given what was found missing from the source.
func (g *Gap) describe(purged EntityCounts) string {
	text := fmt.Sprintf("The source was purged or restored into after the backup %s, up to the batch %s. "+
		"Due, no longer in the source, and now counted as purged: %s.", g.Backup, g.Through, purged)
	if g.UnknownRun != 0 {
		text += fmt.Sprintf(" The backup is older than run %s, so it lacks whatever was first copied since.",
			g.UnknownRun)
	}
	return text
}

// BackupReport names the backups that belong to an archive run.
type BackupReport struct {
	// BeforePurge holds what the run deleted. AfterRun was taken once its report was filed.
	BeforePurge string `json:"before_purge,omitempty"`
	AfterRun    string `json:"after_run,omitempty"`
	// Error says why the latter could not be taken, or why old backups could not be deleted.
	Error string `json:"error,omitempty"`
}

// LastGap returns the report of the last run that has settled the gap after a backup, or nil.
func LastGap(ctx context.Context, state archival.State, backup string) (*Report, error) {
	const few = 10
	reports, err := Runs(ctx, state, few)
	for _, report := range reports {
		if report.Restore != nil && report.Restore.Gap != nil && report.Restore.Gap.Backup == backup {
			return &report, err
		}
	}
	return nil, err
}
