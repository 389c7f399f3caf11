package transfer

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
)

const agentKind = "transfer-agent"

// A Heartbeat is what a running agent last said of itself.
type Heartbeat struct {
	Host    string    `json:"host"`    // where the agent runs
	Engine  string    `json:"engine"`  // the address of its Docker engine
	Problem string    `json:"problem"` // why it cannot work, if it cannot
	Seen    time.Time `json:"seen"`
	Until   time.Time `json:"until"` // when it counts as gone
}

// Able reports whether the agent can work.
func (h Heartbeat) Able() bool { return h.Problem == "" }

// Agents returns the agents that are alive.
func (s *Service) Agents(ctx context.Context) ([]Heartbeat, error) {
	beats, err := archival.List[Heartbeat](ctx, s.Archive, agentKind, 100)
	return slices.DeleteFunc(append([]Heartbeat{}, beats...), func(beat Heartbeat) bool { return time.Now().After(beat.Until) }), err
}

// beat says that the agent is alive for so long. An agent that is started again takes over its old record.
func (a *Agent) beat(ctx context.Context, life time.Duration) {
	host, _ := os.Hostname()
	beat := Heartbeat{Host: host, Engine: a.Engine.Address(), Seen: time.Now().UTC(), Until: time.Now().UTC().Add(life)}
	if err := a.Health(); err != nil {
		beat.Problem = err.Error()
	}
	err := a.Archive.Prepare(ctx)
	if err == nil {
		err = archival.Update(ctx, a.Archive, "agent:"+beat.Host+":"+beat.Engine, agentKind, func(stored *Heartbeat) bool {
			*stored = beat
			return true
		})
	}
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
