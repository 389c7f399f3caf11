package snapshot

import (
	"context"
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

// SaveHeartbeat replaces the last heartbeat of the agent with the same host and engine.
func (s Store) SaveHeartbeat(ctx context.Context, beat Heartbeat) error {
	if err := s.State.Prepare(ctx); err != nil {
		return err
	}
	id := "agent:" + beat.Host + ":" + beat.Engine
	return archival.Update(ctx, s.State, id, agentKind, func(stored *Heartbeat) bool {
		*stored = beat
		return true
	})
}
