package supervision

import (
	"testing"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestStopInBothForms(t *testing.T) {
	t.Parallel()
	peer := testbed.NewPeer(t, testbed.AMQP(t), false)
	broker := config.AMQP{URL: config.Secret(peer.URL), Exchange: peer.Exchange, AgentID: peer.AgentID}
	identity := TransferIdentity(broker)

	// Only the last of these stops the agent.
	peer.Send(peer.AgentID, `{"action": "START"}`)
	peer.Send(peer.AgentID, `STOPPED`)
	peer.Send(peer.AgentID, `{"action": "STOP", "osType": "linux"}`)
	identity.AwaitStop(t.Context())
	if left := peer.Declare(peer.AgentID).Messages; left != 0 {
		t.Fatalf("it stopped with %d messages left", left)
	}

	// This is how Insights before 10.1 sends it.
	peer.Publish("iAgent", peer.AgentID, "STOP")
	identity.AwaitStop(t.Context())
}
