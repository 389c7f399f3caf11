package agent

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// sweepContainers removes the containers and volumes that no record wants.
func (p *pass) sweepContainers(ctx context.Context, records []*snapshot.Record) {
	var kept []snapshot.Container
	for _, c := range p.containers {
		stray, err := p.stray(ctx, records, c)
		if stray {
			p.log(c.Snapshot).Info("removing a container that is no longer needed")
			err = p.Engine.Remove(ctx, c)
		}
		p.note(c.Snapshot, err)
		if !stray || err != nil {
			kept = append(kept, c)
		}
	}
	p.containers = kept
	// A container that someone removed leaves its volumes, and its record waits to be built or vacated.
	lost := slices.ContainsFunc(records, func(r *snapshot.Record) bool {
		_, here := p.containerOf(r)
		return !here && (r.Place.Engine == p.engine || (r.Status == snapshot.InProgress && r.Claim.Until.IsZero()))
	})
	if lost || time.Since(p.pruned) > 4*p.lease() {
		p.note("", p.Engine.Prune(ctx))
		p.pruned = time.Now()
	}
}

// stray asks the latest record before it says yes. A build is recorded before anything is made for it.
func (p *pass) stray(ctx context.Context, records []*snapshot.Record, c snapshot.Container) (bool, error) {
	if c.Owner != "" && c.Owner != p.owner {
		// Another archive with this prefix, or one that was deleted. Its snapshots stop by themselves.
		return c.Stopped, nil
	}
	if slices.ContainsFunc(records, func(r *snapshot.Record) bool { return r.Name == c.Snapshot && r.Wants(c.Build) }) {
		return false, nil
	}
	if snapshot.CheckName(c.Snapshot) != nil {
		return false, nil // not a snapshot
	}
	r, err := p.store().Load(ctx, c.Snapshot)
	return err == nil && !r.Wants(c.Build), err
}

// The files of a build are in work_dir/NAME.OWNER.BUILD. Those that are kept move to work_dir/NAME, with their first
// name in a marker file. So nothing else in that folder is ever taken for ours.
const markerFile = ".coldgraph-build"

var buildDirPattern = regexp.MustCompile(`^([\w-]+)\.([a-z2-7]{16})\.([a-z2-7]{16})$`)

func buildDir(workDir string, c snapshot.Container) string {
	return filepath.Join(workDir, c.Snapshot+"."+c.Owner+"."+c.Build)
}

func keepFiles(workDir string, c snapshot.Container) error {
	dir := buildDir(workDir, c)
	if err := os.WriteFile(filepath.Join(dir, markerFile), []byte(filepath.Base(dir)), 0o600); err != nil {
		return err
	}
	return os.Rename(dir, filepath.Join(workDir, c.Snapshot))
}

func (p *pass) sweepFiles(ctx context.Context, records []*snapshot.Record) {
	entries, _ := os.ReadDir(p.Settings.WorkDir) // a build reports a folder that cannot be used
	for _, entry := range entries {
		dir, name := filepath.Join(p.Settings.WorkDir, entry.Name()), entry.Name()
		if marker, err := os.ReadFile(filepath.Join(dir, markerFile)); err == nil {
			name = string(marker)
		}
		parts := buildDirPattern.FindStringSubmatch(name)
		if parts == nil {
			continue
		}
		stray, err := p.stray(ctx, records, snapshot.Container{Snapshot: parts[1], Owner: parts[2], Build: parts[3]})
		// A task that is still writing removes its own files.
		if stray && !p.working(parts[1]) {
			err = os.RemoveAll(dir)
		}
		p.note(parts[1], err)
	}
}
