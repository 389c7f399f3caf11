package app

import (
	"context"

	"github.com/coldgraph/coldgraph/agents/snapshotqueue"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/agent"
)

// Snapshots is what the snapshot commands work with.
type Snapshots struct {
	// Service stores requests in the archive, and reads how they stand.
	Service *snapshot.Service
	// LocalAgent lets a command do the work on the engine itself. It is nil if there is a broker, since a transfer
	// agent is then expected to run. It is nil on Kubernetes too, where only a process in the cluster reaches a pod.
	LocalAgent *agent.Agent

	archive Archive
	engine  engine // nil without a LocalAgent
}

// OpenSnapshots connects to the archive. The caller closes the result.
func OpenSnapshots(ctx context.Context, settings *config.Config) (*Snapshots, error) {
	archive, err := OpenArchive(ctx, settings.Elasticsearch)
	if err != nil {
		return nil, err
	}
	snapshots := &Snapshots{Service: newSnapshotService(settings, archive, nil), archive: archive}
	if settings.AMQP.URL != "" || settings.Snapshots.OnKubernetes() {
		return snapshots, nil
	}
	snapshots.engine, err = openEngine(settings)
	if err != nil {
		archive.Close()
		return nil, err
	}
	snapshots.LocalAgent = newSnapshotAgent(settings, snapshots.engine)
	snapshots.LocalAgent.Archive = archive
	return snapshots, nil
}

// Close closes the engine and the archive.
func (s *Snapshots) Close() {
	if s.engine != nil {
		s.engine.Close()
	}
	s.archive.Close()
}

// newSnapshotService returns a service that announces each change: to the agent in this process, unless wakeLocal is
// nil, and to the agents on the broker, if there is one. Its caller is the user of this process.
func newSnapshotService(settings *config.Config, archive archival.Archive, wakeLocal func()) *snapshot.Service {
	wake := func(ctx context.Context, name string) error {
		if wakeLocal != nil {
			wakeLocal()
		}
		if settings.AMQP.URL == "" {
			return nil
		}
		return snapshotqueue.Wake(ctx, settings.AMQP, name)
	}
	return &snapshot.Service{
		Archive:  archive,
		Settings: settings.Snapshots,
		Zone:     settings.Zone(),
		Site:     settings.UI,
		Caller:   snapshot.Caller{Caller: CommandCaller()},
		Wake:     wake,
	}
}

// newSnapshotAgent returns the agent that builds snapshots on an engine. Its Archive is still to be set.
func newSnapshotAgent(settings *config.Config, engine snapshot.Engine) *agent.Agent {
	return &agent.Agent{Engine: engine, Settings: settings.Snapshots, Zone: settings.Zone(), Site: settings.UI}
}
