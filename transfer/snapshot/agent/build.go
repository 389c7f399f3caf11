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

// build exports the range while the engine starts a container for it. If either fails, the other is cancelled.
func (t *task) build(ctx context.Context) (saveResult func(*snapshot.Record), err error) {
	t.log.Info("building a snapshot", "attempt", t.record.Attempts)
	dir := buildDir(t.Settings.WorkDir, t.container)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make a folder for the CSV files (%w); "+
			"set snapshots.work_dir to one that coldgraph may write in", err)
	}
	defer os.RemoveAll(dir)

	ctx, cancel := context.WithCancelCause(ctx)
	var manifest *csvexport.Manifest
	exportDone := make(chan struct{})
	go func() {
		defer close(exportDone)
		var err error
		manifest, err = t.export(ctx, dir)
		if err != nil {
			cancel(err)
		}
	}()
	defer func() {
		// The export must have stopped writing before its folder is removed.
		cancel(nil)
		<-exportDone
	}()
	awaitExport := func(engineCtx context.Context) (*csvexport.Manifest, error) {
		select {
		case <-exportDone:
			return manifest, context.Cause(ctx)
		case <-engineCtx.Done():
			return nil, context.Cause(engineCtx)
		}
	}

	built, err := t.Engine.Build(ctx, snapshot.BuildSpec{
		Container: t.container,
		Password:  config.Secret(t.record.Password),
		Dir:       dir,
		Exported:  awaitExport,
		Expires:   func() time.Time { return t.record.ExpiryOnActivation(t.Zone) },
		Meter:     &t.engineMeter,
	})
	if err != nil {
		cancel(err) // If the export failed or the claim was lost before, that stays the cause.
		t.removeContainer(ctx)
		return nil, context.Cause(ctx)
	}

	warnings := slices.Concat(manifest.Warnings, built.Warnings)
	if t.record.WasActive {
		warnings = append(warnings,
			"its container was lost or held erased data, so it was built again from what the archive holds now")
	}
	if t.Settings.KeepCSV {
		if err := keepFiles(t.Settings.WorkDir, t.container); err != nil {
			warnings = append(warnings, fmt.Sprintf("the CSV files could not be kept (%v)", err))
		}
	}
	return func(record *snapshot.Record) {
		record.Counts = manifest.Counts
		record.Warnings = warnings
		record.KeepUntil(built.Expires)
		record.Location.ContainerID = built.ID
		record.Location.StopsAt = built.Expires
		record.Location.Server = built.Server
		record.Location.SetAddress(built.Address)
		record.ContainerIDs = append(record.ContainerIDs, built.ID)
	}, nil
}

// export checks the range again, since the archive may have changed after the request, and writes it into dir.
func (t *task) export(ctx context.Context, dir string) (*csvexport.Manifest, error) {
	query := t.record.Query
	query.Zone = t.Zone // A record does not store that.
	warnings, err := rangeread.Check(ctx, t.Archive, query, t.Zone)
	if err != nil {
		return nil, err
	}
	options := csvexport.Options{Workers: t.Settings.Workers, Meter: &t.exportMeter, Warnings: warnings}
	return csvexport.Export(ctx, t.Archive, query, dir, options)
}

// restart starts a stopped container. Its content is not verified again, since it has been read-only since its build.
func (t *task) restart(ctx context.Context) (saveResult func(*snapshot.Record), err error) {
	t.log.Info("starting a snapshot again")
	t.engineMeter.Begin("starting again", 0, 0)
	if err := t.Engine.SetExpiry(ctx, t.container, t.record.Expires); err != nil {
		return nil, err
	}
	address, err := t.Engine.Restart(ctx, t.container, config.Secret(t.record.Password))
	if err != nil {
		return nil, err
	}
	return func(record *snapshot.Record) {
		record.Location.StopsAt = t.record.Expires
		record.Location.SetAddress(address)
	}, nil
}
