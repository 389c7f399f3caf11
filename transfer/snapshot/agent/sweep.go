package agent

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// removeStrayContainers removes the containers that no record needs, and brings p.containers up to date.
func (p *pass) removeStrayContainers(ctx context.Context) {
	var removedAny bool
	for _, container := range p.containers {
		if container.Removing {
			continue
		}
		stray, err := p.isStray(ctx, container)
		if stray {
			p.scope.logger(container.Snapshot).Info("removing a container that is no longer needed")
			err = p.Engine.Remove(ctx, container)
			removedAny = true
		}
		p.noteFailure(container.Snapshot, err)
	}
	if !removedAny {
		return
	}
	remaining, err := p.Engine.Containers(ctx)
	p.noteFailure("", err)
	if err == nil {
		p.containers = remaining
	}
}

// pruneVolumes removes the volumes that are left when someone removes a container by hand. It does so from time to
// time, and at once if a record suggests that this has happened.
func (p *pass) pruneVolumes(ctx context.Context) {
	isDue := time.Since(p.lastPruned) > p.pruneInterval()
	if isDue || slices.ContainsFunc(p.records, p.mayHaveLostContainer) {
		p.noteFailure("", p.Engine.Prune(ctx))
		p.lastPruned = time.Now()
	}
}

// mayHaveLostContainer reports whether a record has no container here, and is either placed here or newly queued.
func (p *pass) mayHaveLostContainer(record *snapshot.Record) bool {
	if _, found := p.containerOf(record); found {
		return false
	}
	newlyQueued := record.Status == snapshot.InProgress && record.Claim.Until.IsZero()
	return p.isPlacedHere(record) || newlyQueued
}

// removeStrayFiles removes the folders of builds that no record needs.
func (p *pass) removeStrayFiles(ctx context.Context) {
	entries, _ := os.ReadDir(p.Settings.WorkDir) // A build reports it if the folder cannot be used.
	for _, entry := range entries {
		dir := filepath.Join(p.Settings.WorkDir, entry.Name())
		build, ok := buildOfDir(dir)
		if !ok {
			continue
		}
		stray, err := p.isStray(ctx, build)
		// A task that is still writing removes its own files.
		if stray && !p.hasTask(build.Snapshot) {
			err = os.RemoveAll(dir)
		}
		p.noteFailure(build.Snapshot, err)
	}
}

// isStray reports whether no record needs a build. A build is recorded before anything is made for it, so the latest
// record gives a safe answer.
func (p *pass) isStray(ctx context.Context, container snapshot.Container) (bool, error) {
	if container.ArchiveID != "" && container.ArchiveID != p.archiveID {
		// It belongs to another archive with this prefix, or to one that was deleted. It will stop by itself.
		return container.Stopped, nil
	}
	needsIt := func(record *snapshot.Record) bool {
		return record.Name == container.Snapshot && record.NeedsBuild(container.Build)
	}
	if slices.ContainsFunc(p.records, needsIt) {
		return false, nil
	}
	if !snapshot.IsValidName(container.Snapshot) {
		return false, nil // Coldgraph did not make it.
	}
	latest, err := p.store().Load(ctx, container.Snapshot)
	if err != nil {
		return false, err
	}
	return !latest.NeedsBuild(container.Build), nil
}
