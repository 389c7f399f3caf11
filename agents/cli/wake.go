package cli

import (
	"context"

	"github.com/coldgraph/coldgraph/agents"
	"github.com/coldgraph/coldgraph/config"
)

// wakeAgents tells the agents on the broker that a snapshot's record has changed.
func wakeAgents(ctx context.Context, settings *config.Config, name string) error {
	return agents.Wake(ctx, settings.AMQP, name)
}
