package elastic

import (
	"context"
	"errors"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// backedUpSuffix makes the prefix under which the state and the access log of a backup are read. No archive's prefix
// can have an @, and the archive's role covers the name.
const backedUpSuffix = "-@backup"

var errBackupIsReadOnly = errors.New("the records of a backup cannot be changed")

// A backedUpState reads a state index that was restored under its temporary name.
type backedUpState struct {
	archival.State // of from
	from, to       *Archive
}

// backedUp is an archive that has only the temporary indices, and shares this one's connections.
func (a *Archive) backedUp() *Archive {
	settings := a.settings
	settings.Prefix += backedUpSuffix
	return &Archive{Server: a.Server, settings: settings, transport: a.transport, pool: a.pool}
}

// OpenState refuses a backup of a newer format.
func (r repository) OpenState(ctx context.Context, backup archival.Backup) (archival.BackedUpState, error) {
	a := r.archive
	from := a.backedUp()
	found, err := r.restoreAs(ctx, backup, a.Names().State(), from.Names().State())
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, usererror.New("the backup "+backup.Name+" lacks the index "+a.Names().State(), "name another")
	}
	if _, err := a.readMetas(ctx, from.Names().State()); err != nil {
		return nil, err
	}
	return backedUpState{State: from, from: from, to: a}, nil
}

// restoreAs brings back one index under a temporary name, if the backup has it.
func (r repository) restoreAs(
	ctx context.Context, backup archival.Backup, index, temporary string,
) (found bool, err error) {
	at := slices.Index(ownNames(backup.Indices), index)
	if at < 0 {
		return false, nil
	}
	targets := []string{temporary}
	renaming := object{"rename_pattern": ".+", "rename_replacement": temporary}
	if err := r.replaceIndices(ctx, backup.Name, backup.Indices[at:at+1], targets, renaming); err != nil {
		return true, err
	}
	return true, r.archive.requireRecovered(ctx, targets, func(_, _ int64) {})
}

// CloseState deletes the temporary index.
func (r repository) CloseState(ctx context.Context) error {
	return r.deleteIndex(ctx, r.archive.backedUp().Names().State())
}

func (backedUpState) Prepare(context.Context) error { return errBackupIsReadOnly }

func (backedUpState) Save(context.Context, archival.Record, archival.ETag) (archival.ETag, error) {
	return archival.ETag{}, errBackupIsReadOnly
}

// CopyRecords may be repeated.
func (s backedUpState) CopyRecords(ctx context.Context, choose func(id string) archival.CopyMode) error {
	err := s.to.copyDocuments(ctx, s.from.Names().State(), s.to.Names().State(), choose)
	return usererror.Wrap("bring back the archive's records", err)
}
