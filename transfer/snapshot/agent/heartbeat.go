package agent

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/coldgraph/coldgraph/internal/sleep"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// lastHeartbeatTimeout is short, because the process is waiting to exit.
const lastHeartbeatTimeout = 2 * time.Second

// sendHeartbeats says that the agent is alive until ctx ends, and then that it is gone.
func (a *Agent) sendHeartbeats(ctx context.Context) {
	for ctx.Err() == nil {
		a.sendHeartbeat(ctx, a.heartbeatLifetime())
		_ = sleep.For(ctx, a.heartbeatInterval())
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastHeartbeatTimeout)
	defer cancel()
	a.sendHeartbeat(ctx, 0)
}

func (a *Agent) sendHeartbeat(ctx context.Context, lifetime time.Duration) {
	host, _ := os.Hostname()
	now := time.Now().UTC()
	heartbeat := snapshot.Heartbeat{Host: host, Engine: a.Engine.Address(), Seen: now, Until: now.Add(lifetime)}
	if err := a.Health(); err != nil {
		heartbeat.Problem = err.Error()
	}
	err := a.store().SaveHeartbeat(ctx, heartbeat)
	if err != nil && ctx.Err() == nil {
		slog.Warn("cannot record that this agent is alive", "error", err)
	}
}
