package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/backup"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// ErrUncleared matches, by errors.Is, a failure to clear away the copies of what has left the archive.
var ErrUncleared = errors.New("the documents are gone from the archive, but the removal is not finished")

// clear removes the copies that are left of what removals have taken from the archive, and returns the records of those
// removals, which are then finished.
func (j Job) clear(ctx context.Context, session *runs.Session) ([]*Record, error) {
	records, err := j.unclearedRecords(ctx, session)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	if err := j.clearCopies(ctx, session, records); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUncleared, err)
	}
	for _, record := range records {
		record.Finished = time.Now().UTC()
		if err := record.save(ctx, j.Archive); err != nil {
			return nil, err
		}
	}
	return records, session.SaveNow(func(c *runs.Control) { c.Removal.Uncleared = nil })
}

func (j Job) unclearedRecords(ctx context.Context, session *runs.Session) (records []*Record, err error) {
	var ids []format.RunID
	session.Read(func(c *runs.Control) { ids = slices.Clone(c.Removal.Uncleared) })
	for _, id := range ids {
		record, err := FindRecord(ctx, j.Archive, id)
		if err != nil {
			return nil, err
		}
		if record != nil {
			records = append(records, record)
		}
	}
	return records, nil
}

func (j Job) clearCopies(ctx context.Context, session *runs.Session, records []*Record) error {
	names := j.Archive.Names()
	indices := []string{names.Receipts(), names.State()}
	slices.Sort(indices)
	for _, record := range records {
		if err := j.rebuildSnapshots(ctx, record); err != nil {
			return err
		}
		indices = withMembers(indices, record.Indices...)
	}

	// A backup copies the server's files, so it must come after this.
	j.Meter.Begin("waiting for Elasticsearch to drop them from its disk", 0, 0)
	if err := j.Archive.Expunge(ctx, indices); err != nil {
		return err
	}
	goneBy, err := j.backUp(ctx, session, records[len(records)-1].Kind)
	for _, record := range records {
		record.BackupsGoneBy = goneBy
	}
	return err
}

// rebuildSnapshots leaves alone the snapshots that hold what has expired, since they end soon by themselves.
func (j Job) rebuildSnapshots(ctx context.Context, record *Record) error {
	if record.Kind != Erasure || len(record.Snapshots) > 0 {
		return nil
	}
	rebuilt, err := j.RebuildSnapshots(ctx, record.Extent)
	if err != nil || len(rebuilt) == 0 {
		return err
	}
	record.Snapshots = rebuilt
	return record.save(ctx, j.Archive)
}

// backUp takes a backup without the removed data, and returns the date by which the older ones will be gone.
func (j Job) backUp(ctx context.Context, session *runs.Session, kind Kind) (goneBy time.Time, err error) {
	cause := backup.AfterErasure
	if kind == Expiry {
		cause = backup.AfterExpiry
	}
	keeper := backup.Keeper{Archive: j.Archive, Settings: j.Backup}
	taken, err := keeper.Take(ctx, session, cause)
	if taken == nil {
		return time.Time{}, err
	}
	if err != nil {
		slog.Warn("old backups stay until the next run", "error", err)
	}
	return keeper.GoneBy(ctx, taken.Started)
}
