package docker

import (
	"archive/tar"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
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

// Build does everything in the one container that then serves. It starts the container before it waits for the export,
// so that the ports are taken, and a wrong setting shows, before a long export.
func (e *Engine) Build(ctx context.Context, spec snapshot.BuildSpec) (snapshot.BuildResult, error) {
	if err := e.CheckReach(); err != nil {
		return snapshot.BuildResult{}, err
	}
	if err := e.ensureImage(ctx, spec.Meter); err != nil {
		return snapshot.BuildResult{}, err
	}
	id, err := e.create(ctx, spec.Container)
	if err != nil {
		return snapshot.BuildResult{}, err
	}
	spec.ID = id

	result := snapshot.BuildResult{ID: id}
	err = e.startAttached(ctx, spec.Container, func(ctx context.Context, s *session) error {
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
		result.Address = s.container.Address
		result.Expires = spec.Expires()
		return e.SetExpiry(ctx, spec.Container, result.Expires)
	})
	return result, err
}

// awaitStart returns the image's version of Neo4j, once the script runs.
func (s *session) awaitStart(ctx context.Context) (neo4jdb.Server, error) {
	kernelJar, err := s.awaitMessage(ctx, "start", startTimeout)
	if err != nil {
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
	ctx, watchdog := watchForStall(ctx, "the engine took nothing")
	defer watchdog.stop()
	err := s.upload(ctx, spec.ID, func(files *tar.Writer) error {
		for target, text := range texts {
			if err := addText(files, target, text); err != nil {
				return err
			}
		}
		return addExport(files, spec.Dir, spec.Meter, watchdog.reset)
	})
	return s.explain("send the files to the container", err)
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
	return snapshot.Server{Version: db.Server.Version, StoreID: db.StoreID}, s.awaitBrowser(ctx)
}

// Restart starts a container again. Its script sees from the expiry file that the build is done, and only serves.
func (e *Engine) Restart(
	ctx context.Context, c snapshot.Container, password config.Secret,
) (address snapshot.Address, err error) {
	err = e.startAttached(ctx, c, func(ctx context.Context, s *session) error {
		db, err := s.connect(ctx, password)
		if err != nil {
			return err
		}
		defer db.Close()
		if err := db.CheckReadOnly(ctx); err != nil {
			return err
		}
		address = s.container.Address
		return s.awaitBrowser(ctx)
	})
	return address, err
}
