package agent

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/csvexport"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// build exports the range while the engine starts a container for it.
func (t *task) build(ctx context.Context) (func(*snapshot.Record), error) {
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

	built, err := t.Engine.Build(ctx, snapshot.BuildSpec{
		Container: t.container, Password: config.Secret(t.record.Password), Dir: dir, Meter: &t.engineMeter,
		Expires: func() time.Time { return t.record.ExpiryOnActivation(t.Zone) },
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
	return func(r *snapshot.Record) {
		r.Counts, r.Warnings = manifest.Counts, warnings
		r.KeepUntil(built.Expires)
		r.Place.Container, r.Place.Stops = built.ID, built.Expires
		r.Containers = append(r.Containers, built.ID)
		r.OweOutcome()
	}, nil
}

// restart starts a container that was verified before, and has been read-only since.
func (t *task) restart(ctx context.Context) (func(*snapshot.Record), error) {
	t.log.Info("starting a snapshot again")
	t.engineMeter.Begin("starting again", 0, 0)
	err := t.Engine.SetExpiry(ctx, t.container, t.record.Expires)
	if err == nil {
		err = t.Engine.Restart(ctx, t.container, config.Secret(t.record.Password))
	}
	return func(r *snapshot.Record) {
		r.Place.Stops = t.record.Expires
		r.OweOutcome() // to whoever asked while it was starting
	}, err
}
