package doctor

import (
	"context"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/backup"
	"github.com/coldgraph/coldgraph/archival/elastic"
)

// checkBackups looks at the repository's definition and its backups. It writes nothing there.
func (e *examiner) checkBackups(ctx context.Context, archive *elastic.Archive) findings {
	keeper := backup.Keeper{Archive: archive, Settings: e.config.Backup}
	switch {
	case !keeper.IsOn() && e.config.Archive.Delete:
		return warning("runs delete, and no backup is taken first").withHint("set backup.repository")
	case !keeper.IsOn():
		return ok("none are taken; backup.repository switches them on")
	}
	result, err := keeper.Check(ctx)
	if err != nil {
		return unchecked(err)
	}
	if !result.Passes {
		return foundError(Fault, result.Refusal())
	}

	backups, err := keeper.List(ctx)
	switch newest := backup.Newest(backups); {
	case err != nil:
		return unchecked(err)
	case len(backups) > 0 && backups[0].State == archival.BackupFailed:
		return warning("the last backup, %s, failed: %s", backups[0].Name, backups[0].Failure).
			withHint("mend that, and run `coldgraph backup create`")
	case newest == nil:
		return ok("the repository %s has none of this archive yet", keeper.Settings.Repository)
	default:
		return ok("the newest is %s, of %s", newest.Name, newest.Started.Format(time.DateOnly))
	}
}
