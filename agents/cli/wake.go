package cli

import (
	"context"

	"github.com/coldgraph/coldgraph/config"
)

// wakeAgents tells the agents on the broker that a snapshot's record has changed.
func wakeAgents(context.Context, *config.Config, string) error { return nil }
