package backup

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// ErrNoRepository is the error of a command that cannot do without backups.
var ErrNoRepository = usererror.Invalid("backup.repository", "no repository is set",
	"register a snapshot repository in Elasticsearch, and write its name here")

// A Keeper looks after the backups of one archive.
type Keeper struct {
	Archive  archival.Archive
	Settings config.Backup
}

// A Backup is one of the archive's own.
type Backup struct {
	archival.Backup
	Cause Cause `json:"cause"`
	// Expires is when it may be deleted. It is zero for the newest finished one, which is always kept.
	Expires time.Time `json:"expires,omitzero"`

	stamp format.RunID // from its name
}

// IsOn reports whether the settings name a repository.
func (k Keeper) IsOn() bool { return k.Settings.Repository != "" }

func (k Keeper) repository() archival.Repository { return k.Archive.Repository(k.Settings.Repository) }

func (k Keeper) names() names { return names(k.Archive.Names()) }

// List returns the archive's backups, newest first. It needs no lease, and no index.
func (k Keeper) List(ctx context.Context) ([]Backup, error) {
	if !k.IsOn() {
		return nil, ErrNoRepository
	}
	found, err := k.repository().List(ctx, k.names().prefix())
	if err != nil {
		return nil, usererror.Wrap("list the backups", err)
	}
	backups := []Backup{}
	for _, listed := range found {
		if stamp, cause, isOurs := k.names().parse(listed.Name); isOurs {
			expires := k.Settings.KeepFor.After(listed.Started)
			backups = append(backups, Backup{Backup: listed, Cause: cause, Expires: expires, stamp: stamp})
		}
	}
	slices.SortFunc(backups, func(a, b Backup) int { return cmp.Compare(b.stamp, a.stamp) })
	if newest := Newest(backups); newest != nil {
		newest.Expires = time.Time{}
	}
	return backups, nil
}

// Newest returns the first finished backup of a list that is sorted newest first, or nil.
func Newest(backups []Backup) *Backup {
	return find(backups, func(b Backup) bool { return b.State == archival.BackupFinished })
}

func named(backups []Backup, name string) *Backup {
	return find(backups, func(b Backup) bool { return b.Name == name })
}

func find(backups []Backup, matches func(Backup) bool) *Backup {
	if i := slices.IndexFunc(backups, matches); i >= 0 {
		return &backups[i]
	}
	return nil
}

// GoneBy returns the date from which no backup that began before an instant is kept. The first run, or Take, from then
// on deletes the last of them, and takes a newer one first if need be. The date is zero if there is no such backup, or
// no repository.
func (k Keeper) GoneBy(ctx context.Context, instant time.Time) (time.Time, error) {
	if !k.IsOn() {
		return time.Time{}, nil
	}
	backups, err := k.List(ctx)
	if err != nil {
		return time.Time{}, err
	}
	var goneBy time.Time
	for _, backup := range backups {
		expires := k.Settings.KeepFor.After(backup.Started)
		if backup.Started.Before(instant) && expires.After(goneBy) {
			goneBy = expires
		}
	}
	return goneBy, nil
}
