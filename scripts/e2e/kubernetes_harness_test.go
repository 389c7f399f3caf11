package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui/gateway"
)

// A release is the Helm chart in a namespace of its own, with a second one for its snapshots.
type release struct {
	t         *testing.T
	agents    *testbed.Namespace
	snapshots *testbed.Namespace
	settings  string // coldgraph.yaml, which ends in its section snapshots.kubernetes
	values    string
	address   string // of the page's Service
	token     string
}

// installRelease follows docs/kubernetes.md. The archive section gives the rules and the schedule.
func installRelease(t *testing.T, source *testbed.Graph, archiveSection string) *release {
	archive := testbed.Elasticsearch(t)
	r := &release{t: t, agents: testbed.NewNamespace(t), snapshots: testbed.NewNamespace(t)}
	r.agents.Kubectl("create", "secret", "generic", "neo4j", "--from-file=password="+testbed.File(t, source.Password))
	r.settings = archiveSection + fmt.Sprintf(`
neo4j: {url: %q}
elasticsearch: {url: %q, prefix: %s, plain_aliases: false}
snapshots:
  image: %s
  kubernetes:
    namespace: %s
`, r.agents.Expose(source.URL), r.agents.Expose(archive.URL), archive.Prefix, testbed.Image(t), r.snapshots.Name)
	repository, tag, _ := strings.Cut(testbed.OwnImage(t), ":")
	r.values = fmt.Sprintf(`
image: {repository: %s, tag: %s}
service: {type: NodePort}
ingress: {enabled: true, host: coldgraph.test}
secrets:
  neo4jPassword: {name: neo4j, key: password}
`, repository, tag)
	r.helm("install")

	port := r.agents.Field("service/coldgraph-ui", ".spec.ports[0].nodePort")
	r.address = net.JoinHostPort(r.agents.NodeAddress(), port)
	var login printedLogin
	must(t, json.Unmarshal([]byte(r.coldgraph("ui", "ui", "--print-login", "--json")), &login))
	r.token = login.Token
	awaitHTTPStatus(t, "http://"+r.address+"/healthz", "", http.StatusOK)
	return r
}

// helm installs or upgrades the release, and waits until it is ready.
func (r *release) helm(command string) {
	r.t.Helper()
	r.agents.Helm(command, "coldgraph", testbed.Chart(), "--wait", "--timeout=4m",
		"--values", testbed.File(r.t, r.values), "--set-file", "settings="+testbed.File(r.t, r.settings))
}

// coldgraph runs a command in a pod of a component, and returns its standard output.
func (r *release) coldgraph(component string, args ...string) string {
	r.t.Helper()
	return r.agents.Kubectl(append([]string{"exec", "deploy/coldgraph-" + component, "--", "coldgraph"}, args...)...)
}

func (r *release) podsOf(component string) []string {
	return r.agents.Pods("app.kubernetes.io/component=" + component)
}

// podOf returns the name of a snapshot's one pod, once any earlier one is gone.
func (r *release) podOf(name string) (pod string) {
	r.t.Helper()
	eventually(r.t, name+" has one pod", func() bool {
		pods := r.snapshots.Pods("coldgraph.snapshot=" + name)
		pod = strings.Join(pods, "")
		return len(pods) == 1
	})
	return pod
}

// callAPI decodes the answer to a request that must succeed.
func callAPI[T any](r *release, method, path, body string) (answer T) {
	r.t.Helper()
	status, text, err := exchange(newRequest(method, "http://"+r.address+"/api/"+path, r.token, body))
	must(r.t, err)
	if status >= http.StatusMultipleChoices || json.Unmarshal([]byte(text), &answer) != nil {
		r.t.Fatalf("%s %s: %d %s", method, path, status, text)
	}
	return answer
}

func (r *release) request(name, retain string) {
	r.t.Helper()
	body := fmt.Sprintf(`{"name": %q, "all": true, "retain": %q}`, name, retain)
	callAPI[snapshot.Snapshot](r, http.MethodPost, "snapshots", body)
}

// await returns a snapshot once it meets a condition, and fails at once if its build does.
func (r *release) await(name, what string, holds func(snapshot.Snapshot) bool) (shown snapshot.Snapshot) {
	r.t.Helper()
	eventually(r.t, name+" "+what, func() bool {
		shown = callAPI[snapshot.Snapshot](r, http.MethodGet, "snapshots/"+name, "")
		if shown.Status == snapshot.Failed {
			r.t.Fatalf("%s has failed: %s", name, shown.Error)
		}
		return holds(shown)
	})
	return shown
}

func (r *release) awaitStatus(name string, want snapshot.Status) snapshot.Snapshot {
	r.t.Helper()
	return r.await(name, "is "+string(want), func(s snapshot.Snapshot) bool { return s.Status == want && !s.Pending })
}

func (r *release) terminate(name string) {
	r.t.Helper()
	callAPI[snapshot.Snapshot](r, http.MethodDelete, "snapshots/"+name, "")
	r.awaitStatus(name, snapshot.Terminated)
	r.requireNoPod(name)
}

func (r *release) requireNoPod(name string) {
	r.t.Helper()
	if pods := r.snapshots.Pods("coldgraph.snapshot=" + name); len(pods) > 0 {
		r.t.Errorf("%s has left %v", name, pods)
	}
}

// open connects a driver to a snapshot through the gateway at an address, with a login from any replica.
func (r *release) open(name, address string) *testbed.Graph {
	r.t.Helper()
	access := callAPI[gateway.Access](r, http.MethodPost, "snapshots/"+name+"/access", "")
	return testbed.ConnectAs(r.t, "bolt://"+address, access.User, access.Password, nil)
}

// whileQuerying requires that an analyst's driver, which retries by default, gets every answer during an event.
func whileQuerying(t *testing.T, graph *testbed.Graph, event func()) {
	t.Helper()
	var querying sync.WaitGroup
	defer querying.Wait()
	over, end := context.WithCancel(t.Context())
	defer end()
	querying.Go(func() {
		for isLast := false; !isLast; {
			isLast = over.Err() != nil
			result, err := neo4j.ExecuteQuery(t.Context(), graph.Driver(), "MATCH (o:Order) RETURN o.number", nil,
				neo4j.EagerResultTransformer, neo4j.ExecuteQueryWithReadersRouting())
			if err != nil || len(result.Records) != 48 {
				t.Errorf("a query gave %v, %v", result, err)
				return
			}
		}
	})
	event()
}
