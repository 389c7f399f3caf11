package agent

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// beat says that the agent is alive for so long. An agent that is started again takes over its old record.
func (a *Agent) beat(ctx context.Context, life time.Duration) {
	host, _ := os.Hostname()
	beat := snapshot.Heartbeat{Host: host, Engine: a.Engine.Address(), Seen: time.Now().UTC(), Until: time.Now().UTC().Add(life)}
	if err := a.Health(); err != nil {
		beat.Problem = err.Error()
	}
	err := a.store().SaveHeartbeat(ctx, beat)
	if err != nil && ctx.Err() == nil {
		slog.Warn("cannot record that this agent is alive", "error", err)
	}
}

func (a *Agent) keepBeating(ctx context.Context) {
	for ctx.Err() == nil {
		a.beat(ctx, 2*a.lease())
		pause(ctx, a.lease()/3, nil)
	}
	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	a.beat(cleanup, 0)
}
