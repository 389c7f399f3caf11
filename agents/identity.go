package agents

import (
	"cmp"

	"github.com/coldgraph/coldgraph/config"
)

// An Identity is how one agent appears on the broker. Without a broker it sends nothing.
type Identity struct {
	broker    config.AMQP
	id        string // empty for an agent that no message can stop
	tool      string
	healthKey string
}

// ArchivalIdentity is that of the archival agent.
func ArchivalIdentity(broker config.AMQP) Identity {
	return Identity{broker, cmp.Or(broker.ArchivalAgentID, broker.AgentID), "NEO4JARCHIVAL", cmp.Or(broker.ArchivalHealthKey, broker.HealthKey)}
}

// TransferIdentity is that of the transfer agent.
func TransferIdentity(broker config.AMQP) Identity {
	return Identity{broker, broker.AgentID, "ELASTICTRANSFER", broker.HealthKey}
}
