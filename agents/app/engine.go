package app

import (
	"context"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/docker"
	"github.com/coldgraph/coldgraph/transfer/kubernetes"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// An engine runs the containers of snapshots.
type engine interface {
	snapshot.Engine
	// Version asks the engine for its version, and so shows whether it answers.
	Version(ctx context.Context) (string, error)
	Close()
}

// openEngine chooses the engine for every command and agent that builds snapshots. It does not dial yet, so it
// succeeds on a host that has no engine. The caller closes it.
func openEngine(settings *config.Config) (engine, error) {
	if settings.Snapshots.OnKubernetes() {
		return kubernetes.Open(settings.Snapshots, settings.Elasticsearch.Prefix)
	}
	return docker.Open(settings.Snapshots, settings.Elasticsearch.Prefix)
}
