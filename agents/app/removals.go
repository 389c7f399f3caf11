package app

import (
	"context"
	"errors"
	"log/slog"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/lifecycle"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/config"
)

// Removals erases and expires. It connects to the source only once that is needed. Its user must close it.
type Removals struct {
	lifecycle.Job
	settings *config.Config
	source   *neo4jdb.Database
}

// NewRemovals returns what removes data from an archive, in the name of the user who runs the process.
func NewRemovals(settings *config.Config, archive archival.Archive) *Removals {
	r := &Removals{settings: settings}
	r.Job = lifecycle.Job{
		Archive:          archive,
		Settings:         settings.Archive,
		Backup:           settings.Backup,
		Zone:             settings.Zone(),
		Meter:            &progress.Meter{},
		By:               Operator(),
		Source:           r.openSource,
		RebuildSnapshots: r.rebuildSnapshots,
	}
	return r
}

// FinishRemovals finishes the erasures and expiries that were stopped, for a command that has other work to do. What is
// left may be only the clearing of a disk, which must not hold that up, so a failure is logged and not returned.
func FinishRemovals(ctx context.Context, settings *config.Config, archive archival.Archive, meter *progress.Meter) {
	removals := NewRemovals(settings, archive)
	defer removals.Close()
	removals.Meter = meter
	if _, err := removals.FinishEarlier(ctx); err != nil && !errors.Is(err, archival.ErrHeld) {
		slog.Warn("an erasure or an expiry is not finished yet; the next run tries again", "error", err)
	}
}

// Close closes the source. The archive stays open.
func (r *Removals) Close() {
	if r.source != nil {
		r.source.Close()
	}
}

func (r *Removals) openSource(ctx context.Context) (_ *neo4jdb.Database, err error) {
	if r.source == nil {
		r.source, err = OpenSource(ctx, r.settings.Neo4j)
	}
	return r.source, err
}

func (r *Removals) rebuildSnapshots(ctx context.Context, erased lifecycle.Extent) ([]string, error) {
	return newSnapshotService(r.settings, r.Archive, nil).Replace(ctx, erased.Touches)
}
