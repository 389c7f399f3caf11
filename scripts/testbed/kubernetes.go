package testbed

import (
	"net"
	"net/url"
	"os"
	"strings"
	"testing"
)

// A Namespace is a test's own in the cluster of `scripts/test kubernetes`. It admits only pods that meet the restricted
// level of Pod Security.
type Namespace struct {
	Name string
	t    testing.TB
}

// Kubeconfig returns the path of an admin's login to the cluster. Without a cluster it skips the test.
func Kubeconfig(t testing.TB) string {
	t.Helper()
	path := os.Getenv("COLDGRAPH_TEST_KUBECONFIG")
	if path == "" {
		t.Skip("needs a cluster; `scripts/test kubernetes` runs it")
	}
	return path
}

// OwnImage returns the name under which the cluster has coldgraph's image.
func OwnImage(t testing.TB) string {
	t.Helper()
	return variable(t, "OWN_IMAGE")
}

// NewNamespace creates a namespace, which is deleted with all in it when the test ends.
func NewNamespace(t testing.TB) *Namespace {
	t.Helper()
	n := &Namespace{Name: throwAwayPrefix + randomName(), t: t}
	n.Kubectl("create", "namespace", n.Name)
	t.Cleanup(func() {
		if t.Failed() {
			n.logState()
		}
		n.Kubectl("delete", "namespace", n.Name, "--wait=false")
	})
	n.Kubectl("label", "namespace", n.Name, "pod-security.kubernetes.io/enforce=restricted")
	n.Kubectl("wait", "--for=create", "serviceaccount/default", "--timeout=1m") // No pod is admitted before that.
	return n
}

func (n *Namespace) logState() {
	pods, _ := n.Try("kubectl", "get", "pods")
	warnings, _ := n.Try("kubectl", "get", "events", "--field-selector=type=Warning,reason!=MissingClusterDNS")
	logs, _ := n.Try("kubectl", "logs", "--selector=app.kubernetes.io/name", "--prefix", "--tail=25", "--ignore-errors")
	n.t.Logf("in %s:\n%s\n%s\n%s", n.Name, pods, warnings, logs)
}

// Try runs kubectl or helm in the namespace, and returns its standard output.
func (n *Namespace) Try(program string, args ...string) (string, error) {
	n.t.Helper()
	return run([]string{"KUBECONFIG=" + Kubeconfig(n.t)}, program, append([]string{"--namespace", n.Name}, args...)...)
}

// Kubectl runs a command that must succeed.
func (n *Namespace) Kubectl(args ...string) string {
	n.t.Helper()
	printed, err := n.Try("kubectl", args...)
	check(n.t, "ask Kubernetes", err)
	return printed
}

// Helm runs a command that must succeed.
func (n *Namespace) Helm(args ...string) string {
	n.t.Helper()
	printed, err := n.Try("helm", args...)
	check(n.t, "run Helm", err)
	return printed
}

// Pods returns the names of the pods that match a label selector, with those that are being deleted.
func (n *Namespace) Pods(selector string) []string {
	n.t.Helper()
	names := n.Kubectl("get", "pods", "--selector", selector, "--output=jsonpath={.items[*].metadata.name}")
	return strings.Fields(names)
}

// Field returns a value of an object, by a JSONPath such as .status.podIP.
func (n *Namespace) Field(object, path string) string {
	n.t.Helper()
	return n.Kubectl("get", object, "--output=jsonpath={"+path+"}")
}

// Expose returns a URL at which pods reach a server that listens on this machine's loopback, until the test ends.
func (n *Namespace) Expose(serverURL string) string {
	n.t.Helper()
	parsed, err := url.Parse(serverURL)
	check(n.t, "read a server's URL", err)
	parsed.Host = proxyAt(n.t, net.JoinHostPort(n.hostAddress(), "0"), parsed.Host).Addr
	return parsed.String()
}

// NodeIsHere reports whether the cluster's first node is this machine.
func (n *Namespace) NodeIsHere() bool { return n.NodeAddress() == n.hostAddress() }

// NodeAddress returns the IP address of the cluster's first node.
func (n *Namespace) NodeAddress() string {
	n.t.Helper()
	return strings.Fields(n.Field("nodes", `.items[0].status.addresses[?(@.type=="InternalIP")].address`))[0]
}

// hostAddress returns this machine's address on its way to a node. Dialling UDP sends nothing.
func (n *Namespace) hostAddress() string {
	n.t.Helper()
	route, err := net.Dial("udp", net.JoinHostPort(n.NodeAddress(), "1"))
	check(n.t, "find the way to a node", err)
	defer route.Close()
	return route.LocalAddr().(*net.UDPAddr).IP.String()
}
