package cli

import (
	"context"

	"github.com/coldgraph/coldgraph/agents/snapshotqueue"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/docker"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/agent"
)

// newSnapshotService returns a service that wakes this process's agent, unless local is nil, and those on the broker.
func newSnapshotService(settings *config.Config, archive archival.Archive, local func()) *snapshot.Service {
	wake := func(ctx context.Context, name string) error {
		if local != nil {
			local()
		}
		if settings.AMQP.URL == "" {
			return nil
		}
		return snapshotqueue.Wake(ctx, settings.AMQP, name)
	}
	return &snapshot.Service{Archive: archive, Settings: settings.Snapshots, Zone: settings.Zone(), Wake: wake}
}

// newSnapshotAgent does not dial Docker yet. The caller closes the engine.
func newSnapshotAgent(settings *config.Config, archive archival.Archive) (*agent.Agent, *docker.Engine, error) {
	engine, err := docker.Open(settings.Snapshots, settings.Elasticsearch.Prefix)
	if err != nil {
		return nil, nil, err
	}
	return &agent.Agent{Archive: archive, Engine: engine, Settings: settings.Snapshots, Zone: settings.Zone()}, engine, nil
}
