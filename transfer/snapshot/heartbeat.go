package snapshot

import (
	"context"
	"time"

	"github.com/coldgraph/coldgraph/archival"
)

const (
	heartbeatKind = "transfer-agent"
	maxHeartbeats = 100 // that are read, newest first
)

// A Heartbeat is what a running agent last said of itself.
type Heartbeat struct {
	Host    string    `json:"host"`    // where the agent runs
	Engine  string    `json:"engine"`  // the address of its engine
	Problem string    `json:"problem"` // why it cannot work, if it cannot
	Seen    time.Time `json:"seen"`
	Until   time.Time `json:"until"` // when it counts as gone
}

// Able reports whether the agent can work.
func (h Heartbeat) Able() bool { return h.Problem == "" }

// Agents returns the heartbeats of the agents that are alive. The list is never nil.
func (s *Service) Agents(ctx context.Context) ([]Heartbeat, error) {
	heartbeats, err := archival.List[Heartbeat](ctx, s.Archive, heartbeatKind, maxHeartbeats)
	alive := []Heartbeat{}
	for _, heartbeat := range heartbeats {
		if !time.Now().After(heartbeat.Until) {
			alive = append(alive, heartbeat)
		}
	}
	return alive, err
}

// SaveHeartbeat replaces the last heartbeat from the same host and engine, so a restarted agent is listed only once.
func (s RecordStore) SaveHeartbeat(ctx context.Context, heartbeat Heartbeat) error {
	if err := s.State.Prepare(ctx); err != nil {
		return err
	}
	id := "agent:" + heartbeat.Host + ":" + heartbeat.Engine
	return archival.Update(ctx, s.State, id, heartbeatKind, func(stored *Heartbeat) (changed bool) {
		*stored = heartbeat
		return true
	})
}
