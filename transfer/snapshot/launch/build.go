package launch

import (
	"archive/tar"
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/stall"
	"github.com/coldgraph/coldgraph/transfer/csvexport"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const (
	// An import may take importBaseTimeout, and importTimePerEntity for each entity, which is some fifty times what
	// the importer needs.
	importBaseTimeout   = 30 * time.Minute
	importTimePerEntity = time.Millisecond

	// shutdownTimeout is how long the writable server may take to close its store.
	shutdownTimeout = 30 * time.Minute
)

// Build does what snapshot.Engine.Build promises, in a container that has just started. It closes the attachment.
func Build(
	ctx context.Context, settings config.Snapshots, spec snapshot.BuildSpec, container Attachment,
) (snapshot.BuildResult, error) {
	result := snapshot.BuildResult{ID: spec.ID}
	err := inSession(ctx, settings, container, func(ctx context.Context, s *session) error {
		server, err := s.awaitStart(ctx)
		if err != nil {
			return err
		}
		manifest, err := s.runImport(ctx, spec, server)
		if err != nil {
			return err
		}
		if needsWritableServer(server, manifest) {
			result.Warnings, err = s.writePatchAndIndexes(ctx, spec, manifest)
			if err != nil {
				return err
			}
		}
		result.Server, err = s.verify(ctx, spec, manifest)
		if err != nil {
			return err
		}
		result.Address = s.address
		result.Expires = spec.Expires()
		return SetExpiry(ctx, container, result.Expires)
	})
	return result, err
}

// awaitStart returns the image's version of Neo4j, once the script runs. The script says nothing until it is told to
// proceed, since an engine may be able to attach only to a container that has started.
func (s *session) awaitStart(ctx context.Context) (neo4jdb.Server, error) {
	if err := s.proceed(); err != nil {
		return neo4jdb.Server{}, err
	}
	message, err := s.awaitMessage(ctx, "start", startTimeout)
	if err != nil {
		return neo4jdb.Server{}, err
	}
	edition, kernelJar, _ := strings.Cut(message, " ")
	if err := CheckEdition(s.settings.Image, edition); err != nil {
		return neo4jdb.Server{}, err
	}
	return imageVersion(s.settings.Image, kernelJar)
}

// runImport sends the export to the importer, and returns when the script starts a server on the result.
func (s *session) runImport(
	ctx context.Context, spec snapshot.BuildSpec, server neo4jdb.Server,
) (*csvexport.Manifest, error) {
	manifest, err := spec.Exported(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.sendFiles(ctx, spec, scriptFiles(s.settings, spec, server, manifest)); err != nil {
		return nil, err
	}
	spec.Meter.Begin("importing", 0, 0)
	if err := s.proceed(); err != nil {
		return nil, err
	}
	timeout := importBaseTimeout + time.Duration(countEntities(manifest))*importTimePerEntity
	if _, err := s.awaitMessage(ctx, "finish the import", timeout); err != nil {
		return nil, err
	}
	return manifest, nil
}

// sendFiles uploads the export, and texts by their path.
func (s *session) sendFiles(ctx context.Context, spec snapshot.BuildSpec, texts map[string]string) error {
	ctx, watchdog := stall.Watch(ctx, "the engine took nothing")
	defer watchdog.Stop()
	return upload(ctx, s.container, "send the files to the container", func(files *tar.Writer) error {
		for target, text := range texts {
			if err := addText(files, target, text); err != nil {
				return err
			}
		}
		return addExport(files, spec.Dir, spec.Meter, watchdog.Reset)
	})
}

// writePatchAndIndexes completes the database on the writable server. It returns when the script starts the read-only
// server.
func (s *session) writePatchAndIndexes(
	ctx context.Context, spec snapshot.BuildSpec, manifest *csvexport.Manifest,
) (warnings []string, err error) {
	spec.Meter.Begin("creating indexes", 0, 0)
	db, err := s.connect(ctx, spec.Password)
	if err != nil {
		return nil, err
	}
	warnings, err = manifest.Finish(ctx, db, spec.Dir)
	db.Close()
	if err != nil {
		return nil, fmt.Errorf("finish the import: %w", err)
	}
	// A server that is stopped while it is starting does not close its store, and the read-only one cannot repair that.
	if err := s.awaitStarted(ctx, writableTimeout); err != nil {
		return nil, err
	}
	if err := s.proceed(); err != nil {
		return nil, err
	}
	if _, err := s.awaitMessage(ctx, "close its store", shutdownTimeout); err != nil {
		return nil, err
	}
	return warnings, nil
}

// verify checks that the server which people will use is read-only, and holds exactly what was exported.
func (s *session) verify(
	ctx context.Context, spec snapshot.BuildSpec, manifest *csvexport.Manifest,
) (snapshot.Server, error) {
	spec.Meter.Begin("starting read-only", 0, 0)
	db, err := s.connect(ctx, spec.Password)
	if err != nil {
		return snapshot.Server{}, err
	}
	defer db.Close()
	spec.Meter.Begin("verifying", 0, 0)
	checks, checkCtx := errgroup.WithContext(ctx)
	checks.Go(func() error { return db.CheckReadOnly(checkCtx) })
	checks.Go(func() error { return manifest.Verify(checkCtx, db) })
	if err := checks.Wait(); err != nil {
		return snapshot.Server{}, fmt.Errorf("verify the snapshot: %w", err)
	}
	return snapshot.Server{Version: db.Server.Version, StoreID: db.StoreID}, s.awaitStarted(ctx, browserTimeout)
}
