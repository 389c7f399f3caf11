package e2e

import (
	"fmt"
	"html"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const nightlyPurge = `archive:
  before: 2025
  schedule: "@every 15s"
  delete: true
  max_delete_percent: 100
  rules:
    - {label: Order, time: at, take_along: ["-HAS_LINE->"]}
    - {label: Ticket, time: opened}
    - {type: PAID, time: at}
`

// A clusterStory is one release from its installation to its removal. The snapshot "all" stays open throughout.
type clusterStory struct {
	*release
	want []string       // the source's fingerprint before the purge
	all  *testbed.Graph // through the page's Service
}

func TestInAClusterFromInstallToUninstall(t *testing.T) {
	testbed.Kubeconfig(t)
	source := testbed.Neo4j(t)
	fillMainJob(source)
	s := &clusterStory{want: source.Fingerprint()}
	wantSchema := schemaOf(source, false)
	s.release = installRelease(t, source, nightlyPurge)

	for _, step := range []struct {
		name string
		run  func()
	}{
		{"helm test", s.runDoctor},
		{"purge on the schedule", func() { s.awaitPurge(source) }},
		{"a first snapshot", func() { s.openFirstSnapshot(wantSchema) }},
		{"delete its pod", s.deleteSnapshotPod},
		{"delete an agent during a build", func() { s.interruptBuild("deleted", s.deleteAgent) }},
		{"crash an agent during a build", func() { s.interruptBuild("crashed", s.crashAgent) }},
		{"delete a replica of the page", s.deletePageReplicas},
		{"helm upgrade, which adds a broker", s.upgradeWithBroker},
		{"helm upgrade that would move the snapshots", s.refuseAnotherNamespace},
		{"expire with no agent", s.expireWithoutAgents},
		{"a pod that no node takes", s.showUnschedulable},
		{"helm uninstall", s.uninstall},
	} {
		began := time.Now()
		step.run()
		t.Logf("%s: %s", step.name, time.Since(began).Round(100*time.Millisecond))
	}
}

func (s *clusterStory) runDoctor() {
	report := s.agents.Helm("test", "coldgraph", "--logs")
	for _, phrase := range []string{"this login has all 9", "the namespace admits one", "none limits the snapshots"} {
		if !strings.Contains(report, phrase) {
			s.t.Errorf("doctor does not say %q:\n%s", phrase, report)
		}
	}
}

func (s *clusterStory) awaitPurge(source *testbed.Graph) {
	eventually(s.t, "a run has finished", func() bool {
		reports := callAPI[[]runs.Report](s.release, http.MethodGet, "runs", "")
		return slices.ContainsFunc(reports, func(report runs.Report) bool { return report.State == runs.Finished })
	})
	requireCount(s.t, source, "(:Customer)", 4)
	if left := graphSize(source); left != 4 {
		s.t.Errorf("the source has %d entities", left)
	}
	s.coldgraph("archival", "verify")
}

func (s *clusterStory) openFirstSnapshot(wantSchema []map[string]any) {
	s.coldgraph("archival", "snapshot", "create", "all", "--all")
	s.all = s.open("all", s.address)
	requireGraph(s.t, s.all, s.want)
	if diff := cmp.Diff(wantSchema, schemaOf(s.all, false)); diff != "" {
		s.t.Error(diff)
	}
	requireStaysReadOnly(s.t, s.all)
	if status := httpStatus("http://"+s.address+"/s/all/browser/", s.token); status != http.StatusOK {
		s.t.Errorf("Neo4j Browser answers %d", status)
	}
}

// requireAnswers allows the driver to find first that its connection was closed.
func (s *clusterStory) requireAnswers() {
	whileQuerying(s.t, s.all, func() {})
	requireGraph(s.t, s.all, s.want)
}

func (s *clusterStory) deleteSnapshotPod() {
	before := s.awaitStatus("all", snapshot.Active)
	s.snapshots.Kubectl("delete", "pod", s.podOf("all"), "--wait=false")
	s.awaitStatus("all", snapshot.InProgress)
	if after := s.awaitStatus("all", snapshot.Active); !after.Expires.Equal(*before.Expires) {
		s.t.Errorf("it expires at %s, and did at %s", after.Expires, before.Expires)
	}
	s.requireAnswers()
}

// interruptBuild ends the agent that builds a new snapshot, which must become active in another pod.
func (s *clusterStory) interruptBuild(name string, end func(agent string)) {
	s.request(name, "1h")
	s.await(name, "is importing", func(shown snapshot.Snapshot) bool { return shown.Phase == "importing" })
	firstPod := s.podOf(name)
	for _, agent := range s.podsOf("transfer") {
		log, _ := s.agents.Try("kubectl", "logs", agent, "--container=transfer") // It may be just starting.
		if strings.Contains(log, "snapshot="+name) {
			end(agent)
			break
		}
	}
	s.awaitStatus(name, snapshot.Active)
	if s.podOf(name) == firstPod {
		s.t.Errorf("the build of %s was not cut short", name)
	}
	requireGraph(s.t, s.open(name, s.address), s.want)
	s.terminate(name)
}

func (s *clusterStory) deleteAgent(agent string) { s.agents.Kubectl("delete", "pod", agent) }

// crashAgent leaves the agent no time to clean up. Process 1 would ignore SIGKILL from its own namespace.
func (s *clusterStory) crashAgent(agent string) {
	s.agents.Kubectl("debug", agent, "--target=transfer", "--profile=restricted", "--image", testbed.Image(s.t),
		"--", "sh", "-c", "kill -QUIT 1")
}

// deletePageReplicas deletes each in turn, so that the driver loses the one that it is connected to.
func (s *clusterStory) deletePageReplicas() {
	replicas := s.podsOf("ui")
	if len(replicas) != 2 {
		s.t.Fatalf("the page has the replicas %v", replicas)
	}
	for _, replica := range replicas {
		address := net.JoinHostPort(s.agents.Field("pod/"+replica, ".status.podIP"), "8080")
		requireCount(s.t, s.open("all", address), "(:Order)", 48)
		whileQuerying(s.t, s.all, func() {
			s.agents.Kubectl("delete", "pod", replica)
			s.agents.Kubectl("rollout", "status", "deploy/coldgraph-ui")
		})
	}
}

func (s *clusterStory) upgradeWithBroker() {
	peer := testbed.NewPeer(s.t, testbed.AMQP(s.t), false)
	urlFile := testbed.File(s.t, s.agents.Expose(peer.URL))
	s.agents.Kubectl("create", "secret", "generic", "broker", "--from-file=url="+urlFile)
	s.values += "  amqpUrl: {name: broker, key: url}\n"
	s.settings = fmt.Sprintf("amqp: {exchange: %q, queue: %q, data_key: %q, health_key: %q}\n",
		peer.Exchange, testbed.QueueOf(peer.RequestKey), peer.DataKey, peer.HealthKey) + s.settings

	pod := s.podOf("all")
	oldPods := s.agents.Pods("app.kubernetes.io/component in (archival, transfer, ui)")
	whileQuerying(s.t, s.all, func() {
		s.helm("upgrade")
		s.agents.Kubectl(append([]string{"wait", "--for=delete", "--timeout=2m", "pod"}, oldPods...)...)
	})
	if s.podOf("all") != pod {
		s.t.Error("the upgrade has replaced the snapshot's pod")
	}
	s.requireAnswers()

	peer.Send(peer.RequestKey, `{"archivalName": "by-message", "all": true, "daysToRetain": 1}`)
	reply := peer.Reply()
	if reply["containerID"] != s.podOf("by-message") || reply["sourceUrl"] != "http://coldgraph.test/s/by-message" {
		s.t.Errorf("the reply is %v", reply)
	}
	s.terminate("by-message")
}

func (s *clusterStory) refuseAnotherNamespace() {
	mistyped := testbed.File(s.t, strings.Replace(s.settings, "namespace:", "namspace:", 1))
	_, err := s.agents.Try("helm", "upgrade", "coldgraph", testbed.Chart(), "--reuse-values",
		"--set-file", "settings="+mistyped)
	if !strings.Contains(fmt.Sprint(err), "would delete the snapshots that run in "+s.snapshots.Name) {
		s.t.Fatalf("got %v", err)
	}
}

func (s *clusterStory) scaleAgents(replicas int) {
	s.agents.Kubectl("scale", "deploy/coldgraph-transfer", fmt.Sprint("--replicas=", replicas))
	eventually(s.t, "the agents are scaled", func() bool { return len(s.podsOf("transfer")) == replicas })
}

func (s *clusterStory) expireWithoutAgents() {
	s.request("brief", "15s")
	first := s.awaitStatus("brief", snapshot.Active)
	callAPI[snapshot.Snapshot](s.release, http.MethodPost, "snapshots/brief/extend", `{"retain": "40s"}`)
	extended := s.awaitStatus("brief", snapshot.Active)
	s.scaleAgents(0)

	time.Sleep(time.Until(first.Expires.Add(7 * time.Second)))
	requireCount(s.t, s.open("brief", s.address), "(:Order)", 48)
	pod := "pod/" + s.podOf("brief")
	eventually(s.t, "it completes", func() bool { return s.snapshots.Field(pod, ".status.phase") == "Succeeded" })
	if time.Now().Before(*extended.Expires) {
		s.t.Errorf("it stopped before %s", extended.Expires)
	}

	s.scaleAgents(2)
	if ended := s.awaitStatus("brief", snapshot.Terminated); ended.EndReason != snapshot.EndExpired {
		s.t.Errorf("got %+v", ended)
	}
	s.requireNoPod("brief")
}

func (s *clusterStory) showUnschedulable() {
	const reason = "match Pod's node affinity/selector"
	s.settings += "    pod_template: {spec: {nodeSelector: {coldgraph.test/pool: none}}}\n"
	s.helm("upgrade")
	eventually(s.t, "the old agents are gone", func() bool { return len(s.podsOf("transfer")) == 2 })

	s.request("nowhere", "1h")
	s.await("nowhere", "is held up", func(shown snapshot.Snapshot) bool { return shown.HeldUpBy() != "" })
	_, page := httpGet("http://"+s.address+"/", s.token)
	for _, text := range []string{html.UnescapeString(page), s.coldgraph("ui", "snapshot", "show", "nowhere")} {
		if !strings.Contains(text, reason) {
			s.t.Errorf("the reason is not in\n%s", text)
		}
	}
}

// uninstall meets one snapshot that is active, and one that waits.
func (s *clusterStory) uninstall() {
	s.requireAnswers()
	s.agents.Helm("uninstall", "coldgraph", "--wait")
	eventually(s.t, "no pod is left but the doctor's, which has completed", func() bool {
		agents := s.agents.Kubectl("get", "pods", "--field-selector=status.phase!=Succeeded", "--output=name")
		return agents == "" && len(s.snapshots.Pods("")) == 0
	})
}

func TestInAClusterDoctorFindsWhatIsMissing(t *testing.T) {
	namespace := testbed.NewNamespace(t)
	s := newSite(t, "snapshots: {engine: kubernetes, kubernetes: {namespace: "+namespace.Name+"}}")
	s.setEnv("COLDGRAPH_NEO4J_URL", "bolt://"+closedPort(t))
	s.setEnv("KUBECONFIG", testbed.Kubeconfig(t))
	setQuota := func(memory string) {
		_, _ = namespace.Try("kubectl", "delete", "quota", "team")
		namespace.Kubectl("create", "quota", "team", "--hard=requests.memory="+memory)
		namespace.Kubectl("wait", "quota/team", "--for=jsonpath={.status.used}")
	}
	setQuota("5Gi")
	s.expectFindings(exitFailed, "Kubernetes/cluster ok Kubernetes v1.", "Kubernetes/rights ok", "Kubernetes/pod ok",
		"Kubernetes/quota warning requests.memory in team has room for 2 of the 5")
	setQuota("1Gi")
	s.expectFindings(exitFailed, "Kubernetes/quota fault room for 0")

	namespace.Kubectl("create", "role", "reader", "--verb=get,list", "--resource=pods")
	namespace.Kubectl("create", "rolebinding", "reader", "--role=reader", "--user=ann")
	asAnn := testbed.File(t, namespace.Kubectl("config", "view", "--minify", "--flatten"))
	user := namespace.Kubectl("config", "view", "--minify", "--output=jsonpath={.users[0].name}")
	namespace.Kubectl("config", "set", "--kubeconfig", asAnn, "users."+user+".act-as", "ann")
	s.withEnv("KUBECONFIG", asAnn).expectFindings(exitFailed,
		"Kubernetes/rights fault may not create pods, delete pods, create pods/attach, create pods/exec",
		"Kubernetes/pod fault grant that right", "Kubernetes/quota unchecked")
}

func TestDoctorWithoutACluster(t *testing.T) {
	s := newSite(t, "snapshots: {engine: kubernetes}")
	s.setEnv("COLDGRAPH_NEO4J_URL", "bolt://"+closedPort(t))
	s.setEnv("KUBERNETES_SERVICE_HOST", "")
	s.withEnv("KUBECONFIG", os.DevNull).expectFindings(exitFailed,
		"Kubernetes/cluster warning no login to Kubernetes", "Kubernetes/rights unchecked")

	unreachable := testbed.File(t, "---\n{current-context: a, contexts: [{name: a, context: {cluster: a}}], "+
		"clusters: [{name: a, cluster: {server: 'http://"+closedPort(t)+"'}}]}")
	s.withEnv("KUBECONFIG", unreachable).expectFindings(exitFailed, "Kubernetes/cluster fault connection refused")
}
