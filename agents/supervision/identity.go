// Package supervision lets DevOps Insights supervise an agent through the broker: the agent reports its health there,
// and listens for the message that stops it.
package supervision

import (
	"cmp"
	"strings"

	"github.com/coldgraph/coldgraph/config"
)

// An Identity is how one agent appears on the broker. If no broker is configured, it sends and receives nothing.
type Identity struct {
	broker    config.AMQP
	agentID   string // empty for an agent that no message can stop
	toolName  string // what Insights calls this kind of agent
	healthKey string // the routing key of its health messages
}

// ArchivalIdentity returns the identity of the archival agent.
func ArchivalIdentity(broker config.AMQP) Identity {
	return Identity{
		broker:    broker,
		agentID:   cmp.Or(broker.ArchivalAgentID, broker.AgentID),
		toolName:  "NEO4JARCHIVAL",
		healthKey: cmp.Or(broker.ArchivalHealthKey, broker.HealthKey),
	}
}

// TransferIdentity returns the identity of the transfer agent.
func TransferIdentity(broker config.AMQP) Identity {
	return Identity{
		broker:    broker,
		agentID:   broker.AgentID,
		toolName:  "ELASTICTRANSFER",
		healthKey: broker.HealthKey,
	}
}

// reportedID is the agent id in health messages, which need one even if none is configured.
func (i Identity) reportedID() string {
	return cmp.Or(i.agentID, "coldgraph-"+strings.ToLower(i.toolName))
}
