package docker

import (
	"archive/tar"
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/csvexport"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// Build does everything in the one container that then serves. It is started first, so that it holds its ports, and a
// wrong setting shows before a long export.
func (e *Engine) Build(ctx context.Context, order snapshot.BuildSpec) (built snapshot.BuildResult, err error) {
	if err := e.CheckReach(); err != nil {
		return built, err
	}
	if err := e.ensureImage(ctx, order.Meter); err != nil {
		return built, err
	}
	if order.ID, err = e.create(ctx, order.Container); err != nil {
		return built, err
	}
	built.ID = order.ID
	err = e.attend(ctx, order.Container, func(ctx context.Context, s *session) error {
		manifest, err := s.load(ctx, order)
		if err != nil {
			return err
		}
		if manifest.NeedsWrites() {
			if built.Warnings, err = s.finish(ctx, order, manifest); err != nil {
				return err
			}
		}
		if err := s.verify(ctx, order, manifest); err != nil {
			return err
		}
		built.Expires = order.Expires()
		return e.SetExpiry(ctx, order.Container, built.Expires)
	})
	return built, err
}

// load imports the files, and returns when the script starts a server on them.
func (s *session) load(ctx context.Context, order snapshot.BuildSpec) (*csvexport.Manifest, error) {
	jar, err := s.hear(ctx, "start", startLimit)
	if err != nil {
		return nil, err
	}
	server, err := imageVersion(s.settings.Image, jar)
	if err != nil {
		return nil, err
	}
	manifest, err := order.Exported(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.send(ctx, order, s.scriptFiles(order, server, manifest)); err != nil {
		return nil, err
	}
	order.Meter.Begin("importing", 0, 0)
	if err := s.proceed(); err != nil {
		return nil, err
	}
	// A millisecond for each entity is some fifty times what the importer takes.
	_, err = s.hear(ctx, "finish the import", 3*startLimit+time.Duration(entities(manifest))*time.Millisecond)
	return manifest, err
}

func entities(m *csvexport.Manifest) int64 {
	return m.Nodes + m.ContextNodes + m.Relationships
}

// scriptFiles returns what start.sh reads, by path.
func (s *session) scriptFiles(order snapshot.BuildSpec, server neo4jdb.Server, manifest *csvexport.Manifest) map[string]string {
	files := map[string]string{
		loginFile:                      loginLine(order.Password),
		stateDir + "/import-arguments": strings.Join(manifest.ImportArguments(importDir, server.Major), "\x00") + "\x00",
		stateDir + "/serving.conf":     serverSettings(s.settings, server, order.Ports, false),
		stateDir + "/serving.options":  servingOptions,
		stateDir + "/brief.options":    briefOptions,
		stateDir + "/build.options":    briefOptions,
	}
	if entities(manifest) > briefEntities {
		files[stateDir+"/build.options"] = servingOptions
	}
	if entities(manifest) <= overlapEntities && s.settings.Memory >= overlapMemory {
		files[stateDir+"/overlap"] = ""
	}
	if manifest.NeedsWrites() {
		files[stateDir+"/writable.conf"] = serverSettings(s.settings, server, order.Ports, true)
	}
	return files
}

func (s *session) send(ctx context.Context, order snapshot.BuildSpec, texts map[string]string) error {
	ctx, moved, stop := untilStalled(ctx, "the engine took nothing")
	defer stop()
	return s.explain("send the files to the container", s.upload(ctx, order.ID, func(files *tar.Writer) error {
		for name, text := range texts {
			if err := addText(files, name, text); err != nil {
				return err
			}
		}
		return addExport(files, order.Dir, order.Meter, moved)
	}))
}

// finish writes what CSV cannot carry, and the indexes. It returns when the script starts the read-only server.
func (s *session) finish(ctx context.Context, order snapshot.BuildSpec, manifest *csvexport.Manifest) (warnings []string, err error) {
	order.Meter.Begin("creating indexes", 0, 0)
	db, err := s.connect(ctx, order.Password)
	if err != nil {
		return nil, err
	}
	warnings, err = manifest.Finish(ctx, db, order.Dir)
	db.Close()
	if err != nil {
		return nil, fmt.Errorf("finish the import: %w", err)
	}
	if err := s.proceed(); err != nil {
		return nil, err
	}
	_, err = s.hear(ctx, "close its store", 3*startLimit)
	return warnings, err
}

// verify checks the very server that people will use.
func (s *session) verify(ctx context.Context, order snapshot.BuildSpec, manifest *csvexport.Manifest) error {
	order.Meter.Begin("starting read-only", 0, 0)
	db, err := s.connect(ctx, order.Password)
	if err != nil {
		return err
	}
	defer db.Close()
	order.Meter.Begin("verifying", 0, 0)
	checks, checking := errgroup.WithContext(ctx)
	checks.Go(func() error { return db.CheckReadOnly(checking) })
	checks.Go(func() error { return manifest.Verify(checking, db) })
	if err := checks.Wait(); err != nil {
		return fmt.Errorf("verify the snapshot: %w", err)
	}
	s.awaitBrowser(ctx)
	return context.Cause(ctx)
}

// Restart starts a container whose script finds the snapshot built, and only serves it.
func (e *Engine) Restart(ctx context.Context, c snapshot.Container, password config.Secret) error {
	return e.attend(ctx, c, func(ctx context.Context, s *session) error {
		db, err := s.connect(ctx, password)
		if err != nil {
			return err
		}
		defer db.Close()
		if err := db.CheckReadOnly(ctx); err != nil {
			return err
		}
		s.awaitBrowser(ctx)
		return context.Cause(ctx)
	})
}
