package cli

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer"
	"github.com/coldgraph/coldgraph/transfer/docker"
)

// newSnapshotService returns a service that wakes the agents through the broker, if there is one.
func newSnapshotService(settings *config.Config, archive *elastic.Archive) *transfer.Service {
	service := &transfer.Service{Archive: archive, Settings: settings.Snapshots, Zone: settings.Zone()}
	if settings.AMQP.URL != "" {
		service.Wake = func(ctx context.Context, name string) error { return wakeAgents(ctx, settings, name) }
	}
	return service
}

// newSnapshotAgent does not dial Docker yet. The caller closes the engine.
func newSnapshotAgent(settings *config.Config, archive *elastic.Archive) (*transfer.Agent, *docker.Engine, error) {
	engine, err := docker.Open(settings.Snapshots, settings.Elasticsearch.Prefix)
	if err != nil {
		return nil, nil, err
	}
	return &transfer.Agent{Archive: archive, Engine: engine, Settings: settings.Snapshots, Zone: settings.Zone()}, engine, nil
}
