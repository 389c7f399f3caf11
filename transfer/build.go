package transfer

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/csvexport"
)

// build exports the range while the engine starts a container for it.
func (t *task) build(ctx context.Context) (func(*record), error) {
	t.log.Info("building a snapshot", "attempt", t.record.Attempts)
	dir := buildDir(t.Settings.WorkDir, t.container)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make a folder for the CSV files (%w); set snapshots.work_dir to one that coldgraph may write in", err)
	}
	defer os.RemoveAll(dir)

	ctx, stop := context.WithCancelCause(ctx)
	exported := make(chan struct{})
	defer func() { stop(nil); <-exported }()
	var manifest *csvexport.Manifest
	var warnings []string
	go func() {
		defer close(exported)
		var err error
		if warnings, err = rangeread.Check(ctx, t.Archive, t.record.Query, t.Zone); err == nil {
			manifest, err = csvexport.Export(ctx, t.Archive, t.record.Query, dir, csvexport.Options{Workers: t.Settings.Workers, Meter: &t.exportMeter})
		}
		if err != nil {
			stop(err)
		}
	}()

	built, err := t.Engine.Build(ctx, Order{
		Container: t.container, Password: config.Secret(t.record.Password), Dir: dir, Meter: &t.engineMeter, Expires: t.expires,
		Exported: func(waiting context.Context) (*csvexport.Manifest, error) {
			select {
			case <-exported:
				return manifest, context.Cause(ctx)
			case <-waiting.Done():
				return nil, context.Cause(waiting)
			}
		},
	})
	if err != nil {
		stop(err) // unless the export or the claim failed first
		t.removeContainer(ctx)
		return nil, context.Cause(ctx)
	}
	warnings = slices.Concat(warnings, manifest.Warnings, built.Warnings)
	if t.record.Counting {
		warnings = append(warnings, "its container was lost, so it was built again from what the archive holds now")
	}
	if t.Settings.KeepCSV {
		if err := keepFiles(t.Settings.WorkDir, t.container); err != nil {
			warnings = append(warnings, fmt.Sprintf("the CSV files could not be kept (%v)", err))
		}
	}
	return func(r *record) {
		r.Counts, r.Warnings, r.Expires = manifest.Counts, warnings, later(r.Expires, built.Expires)
		r.Place.Container, r.Place.Stops = built.ID, built.Expires
		r.Containers = append(r.Containers, built.ID)
		r.oweOutcome()
	}, nil
}

// expires gives a snapshot no more time for having lost its container.
func (t *task) expires() time.Time {
	if t.record.Counting {
		return t.record.Expires
	}
	return later(t.record.Expires, expiryAfter(t.record.Retain, t.Zone))
}

// restart starts a container that was verified before, and has been read-only since.
func (t *task) restart(ctx context.Context) (func(*record), error) {
	t.log.Info("starting a snapshot again")
	t.engineMeter.Begin("starting again", 0, 0)
	err := t.Engine.SetExpiry(ctx, t.container, t.record.Expires)
	if err == nil {
		err = t.Engine.Restart(ctx, t.container, config.Secret(t.record.Password))
	}
	return func(r *record) {
		r.Place.Stops = t.record.Expires
		r.oweOutcome() // to whoever asked while it was starting
	}, err
}
