package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const (
	firstQuarterMessage = `{"archivalName": "q1", "startDate": "2020-01-01T00:00:00Z", ` +
		`"endDate": "2020-03-01T00:00:00Z", "daysToRetain": 1}`
	sharedPassword = "for-all-snapshots"
)

func newBrokerSite(t *testing.T, deadLetters bool) (*site, *testbed.Peer) {
	s := newOrdersSite(t)
	s.enableSnapshots(1)
	s.setEnv("COLDGRAPH_SNAPSHOTS_PASSWORD", sharedPassword)
	return s, s.joinBroker(deadLetters)
}

// requireOrders posts Cypher to the address in a reply, as the reports of Insights do.
func requireOrders(t *testing.T, reply map[string]any, count string) {
	t.Helper()
	const statement = `{"statements": [{"statement": "MATCH (o:Order) RETURN count(o)"}]}`
	request := newRequest(http.MethodPost, reply["sourceUrl"].(string)+"/db/neo4j/tx/commit", "", statement)
	request.Header.Set("Content-Type", "application/json")
	request.SetBasicAuth("neo4j", sharedPassword)
	_, answer, err := exchange(request)
	must(t, err)
	if !strings.Contains(answer, `"row":[`+count+`]`) {
		t.Fatalf("the snapshot of %v answers %s", reply, answer)
	}
}

func (s *site) removeByMessage(peer *testbed.Peer, container any) {
	s.t.Helper()
	peer.Send(peer.RequestKey, `{"task": "remove_container", "containerID": "`+container.(string)+`"}`)
	reply := peer.Reply()
	for reply["task"] == nil { // a reply may come twice
		reply = peer.Reply()
	}
	if reply["containerID"] != container {
		s.t.Errorf("the removal got %v", reply)
	}
	s.requireSnapshots(0)
}

func TestAgentTransferFromMessageToCypher(t *testing.T) {
	t.Parallel()
	s, peer := newBrokerSite(t, true)
	agent := s.startService("agent", "transfer")
	peer.Send(peer.RequestKey, firstQuarterMessage)
	peer.Send(peer.RequestKey, firstQuarterMessage)
	reply := peer.Reply()
	requireOrders(t, reply, "3")
	const snapshotLabel = `{{index .Config.Labels "coldgraph.snapshot"}}`
	if name := s.dockerCLI("inspect", "--format", snapshotLabel, reply["containerID"].(string)); name != "q1" {
		t.Errorf("the container of %v is that of %q", reply, name)
	}
	agent.awaitHealth(http.StatusOK)
	agent.awaitMetrics(map[string]float64{
		`snapshots{status="ACTIVE"}`:     1,
		`snapshots{status="INPROGRESS"}`: 0,
		`agents{agent="transfer"}`:       1,
	})
	s.requireSnapshots(1)
	s.removeByMessage(peer, reply["containerID"])

	// A command's request outlasts a broker that is down.
	peer.Send(peer.AgentID, "STOP")
	agent.expect(exitOK)
	s.setEnv("COLDGRAPH_AMQP_URL", "amqp://coldgraph:no-secret-in-a-log@"+closedPort(t))
	queued := s.run(exitOK, "snapshot", "create", "later", "--all", "--no-wait")
	queued.says("the request is stored", snapshot.WaitingForAgent)
	if strings.Contains(queued.stderr.String(), "no-secret-in-a-log") {
		t.Errorf("the log has the password: %s", &queued.stderr)
	}
	agent = s.startService("agent", "transfer")
	agent.awaitMetrics(map[string]float64{`snapshots{status="INPROGRESS"}`: 1, "snapshots_waiting": 0})
	agent.awaitHealth(http.StatusServiceUnavailable)
	if testbed.Long() {
		s.snapshot(snapshot.Active, "create", "later", "--all")
	}
	s.setEnv("COLDGRAPH_AMQP_URL", peer.URL)
	s.snapshot(snapshot.Terminated, "terminate", "later")
	wake := peer.Take(testbed.QueueOf(peer.RequestKey))
	if string(wake.Body) != `{"archivalName":"later","task":"wake"}` {
		t.Errorf("the command sent %s", wake.Body)
	}
	agent.terminate()
	if trail := s.trail("--user", "amqp"); trail != "create done, create done, terminate done" {
		t.Errorf("the access log has of the queue: %s", trail)
	}
}

func TestAgentTransferAnswersDespiteAKillAndALostContainer(t *testing.T) {
	testbed.SkipUnlessLong(t)
	t.Parallel()
	s, peer := newBrokerSite(t, false)
	peer.Send(peer.RequestKey, firstQuarterMessage)
	agent := s.startService("agent", "transfer")
	eventually(t, "the build has a container", func() bool { return len(s.listDocker("container")) > 0 })
	agent.kill()
	served := s.startService("serve")
	first := peer.Reply()
	requireOrders(t, first, "3")
	s.requireSnapshots(1)

	s.dockerCLI("rm", "--force", first["containerID"].(string))
	second := peer.Reply()
	for second["containerID"] == first["containerID"] {
		second = peer.Reply()
	}
	requireOrders(t, second, "3")
	s.requireSnapshots(1)
	s.removeByMessage(peer, first["containerID"])
	peer.Send(peer.AgentID, `{"action": "STOP"}`)
	served.expect(exitOK)
}

func TestAgentTransferWaitsOutAnOutageAndFailsOverALostIndex(t *testing.T) {
	testbed.SkipUnlessLong(t)
	t.Parallel()
	s := newOrdersSite(t)
	s.withoutDocker()
	peer := s.joinBroker(true)
	peer.LimitDeliveries(peer.RequestKey, 0)
	proxy, proxyURL := testbed.ProxyURL(t, s.archive.URL)
	s.setEnv("COLDGRAPH_ELASTICSEARCH_URL", proxyURL)
	served := s.startService("serve")
	served.awaitPhrases("listening queue=" + testbed.QueueOf(peer.RequestKey))

	// The agent takes the request before it notices the outage, and puts it back.
	proxy.Refuse(true)
	proxy.Cut()
	peer.Send(peer.RequestKey, firstQuarterMessage)
	peer.Send(peer.RequestKey, `{"task": "remove_container", "containerID": "gone"}`)
	served.awaitPhrases("the archive is away")
	served.awaitHealth(http.StatusServiceUnavailable)
	eventually(t, "both requests wait without a consumer", func() bool {
		queue := peer.Declare(peer.RequestKey)
		return queue.Consumers == 0 && queue.Messages == 2
	})

	indices := s.archive.Indices()
	lost := indices[slices.IndexFunc(indices, func(index string) bool { return strings.Contains(index, "-node-") })]
	s.archive.Do(http.MethodDelete, lost, "")
	proxy.Refuse(false)
	failure := peer.Health("failure")
	if failure["archivalName"] != "q1" || !strings.Contains(failure["message"].(string), "lost the index "+lost) {
		t.Errorf("got %v", failure)
	}
	if reply := peer.Reply(); reply["containerID"] != "gone" {
		t.Errorf("got %v", reply)
	}
	served.awaitPhrases("the archive is back")
	served.awaitHealth(http.StatusOK)
	served.terminate()
}

func TestAgentsAcceptTheSettingsOfInsights(t *testing.T) {
	t.Parallel()
	examples, _ := filepath.Abs("../../../shared/insights")
	if _, err := os.Stat(examples); err != nil {
		t.Skip("needs the example settings of Insights in ../shared/insights, beside the repository")
	}
	s := newSite(t, "")
	converted := s.run(exitOK, "insights", "convert", examples+"/archival.json", examples+"/transfer.json")
	s.configure(converted.stdout.String())
	s.withoutDocker()
	s.setEnv("COLDGRAPH_NEO4J_URL", "bolt://"+closedPort(t))
	s.setEnv("COLDGRAPH_AMQP_URL", testbed.AMQP(t))
	insights := func(tool, agentID string) *testbed.Peer {
		peer := testbed.NewPeer(t, testbed.AMQP(t), false)
		peer.Exchange = "iSight"
		peer.DeadLetterExchange = "iRecover"
		peer.AgentID = agentID
		peer.RequestKey = "SYSTEM." + tool + ".DATAARCHIVAL"
		peer.DataKey = "SYSTEM." + tool + ".DATA"
		peer.HealthKey = "SYSTEM." + tool + ".HEALTH"
		return peer
	}
	archiver := insights("NEO4JARCHIVAL", "neo4jarchival_1700000000000")
	transferrer := insights("ELASTICTRANSFER", "elastictransfer_1700000000000")

	scheduled := s.startService("agent", "archival", "--now")
	builder := s.startService("agent", "transfer")
	transferrer.Send(transferrer.RequestKey, `{"task": "remove_container", "containerID": "gone"}`)
	if reply := transferrer.Reply(); reply["containerID"] != "gone" {
		t.Errorf("got %v", reply)
	}
	for peer, agent := range map[*testbed.Peer]*service{archiver: scheduled, transferrer: builder} {
		if health := peer.Health("success"); health["agentId"] != peer.AgentID {
			t.Errorf("%s got %v", peer.HealthKey, health)
		}
		peer.Send(peer.AgentID, `{"action": "STOP"}`)
		agent.expect(exitOK)
	}
}
