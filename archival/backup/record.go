package backup

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// recordID names the record in the archive's state.
const recordID = "backups"

// A record is what the archive knows of its backups. It is written before the first one, so an archive without it has
// never been backed up. Its JSON is stored.
type record struct {
	// Owed is set before a backup begins, and cleared when one has finished. So it is set within every backup.
	Owed bool `json:"owed,omitempty"`
	// Last is the last backup that was seen to finish, and Contents what the archive had then.
	Last     string   `json:"last,omitempty"`
	Contents contents `json:"contents,omitzero"`
	// Through is the last run that could write nothing more by then.
	Through format.RunID `json:"through,omitzero"`
}

// contents tell whether anything was added to an archive, or taken from it.
type contents struct {
	Documents int64  `json:"documents"`
	Receipts  int64  `json:"receipts"`
	Marker    string `json:"marker,omitempty"` // the token
	// Upgraded tells of the upgrade from format 1, which changes documents in place.
	Upgraded bool `json:"upgraded,omitempty"`
}

func (k Keeper) changeRecord(ctx context.Context, change func(*record)) error {
	return archival.Update(ctx, k.Archive, recordID, "", func(stored *record) bool {
		change(stored)
		return true
	})
}

// describe returns the record of a backup of the archive as it is now, less its name.
func (k Keeper) describe(ctx context.Context, session *runs.Session) (now record, err error) {
	var lastRun format.RunID
	session.Read(func(c *runs.Control) {
		lastRun = c.LastRun
		now.Through = c.LastClosedRun()
		now.Contents.Marker = c.Marker.Token
		now.Contents.Upgraded = c.Upgrade.Done
	})
	if err := k.Archive.Refresh(ctx); err != nil {
		return now, err
	}
	documents, err := k.Archive.CountAll(ctx)
	if err != nil {
		return now, err
	}
	now.Contents.Documents = documents.Total()
	now.Contents.Receipts, err = k.Archive.CountReceipts(ctx, 0, lastRun)
	return now, err
}

// current returns the newest backup if it holds every document and receipt that the archive has, and otherwise nil.
// It is also nil once that backup is older than backup.keep_for, so that no removed data outlasts that age.
func (k Keeper) current(ctx context.Context, session *runs.Session) (*Backup, error) {
	var last record
	if _, err := k.Archive.Load(ctx, recordID, &last); err != nil || last.Owed {
		return nil, err
	}
	backups, err := k.List(ctx)
	if err != nil {
		return nil, err
	}
	newest := Newest(backups)
	if newest == nil || newest.Name != last.Last || k.isPastItsAge(*newest) {
		return nil, nil
	}
	now, err := k.describe(ctx, session)
	if err != nil || now.Contents != last.Contents {
		return nil, err
	}
	// Equal counts would not show a document that was lost, and written again by a later run.
	earlier, err := k.Archive.CountWrittenBefore(ctx, last.Through+1)
	if err != nil || earlier.Total() != now.Contents.Documents {
		return nil, err
	}
	return newest, nil
}

// noteOwedIfKnown lets the next run make up for a backup that fails before it begins. It creates no record, because
// listForWriting tells a new archive by the lack of one.
func (k Keeper) noteOwedIfKnown(ctx context.Context) error {
	return archival.Update(ctx, k.Archive, recordID, "", func(stored *record) bool {
		stored.Owed = true
		return stored.Last != ""
	})
}
