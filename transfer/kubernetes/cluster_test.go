package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/csvexport"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/enginetest"
)

// TestMain keeps every test from the cluster of the person who runs it.
func TestMain(m *testing.M) {
	_ = os.Unsetenv("KUBERNETES_SERVICE_HOST")
	_ = os.Setenv("KUBECONFIG", cmp.Or(os.Getenv("COLDGRAPH_TEST_KUBECONFIG"), os.DevNull))
	os.Exit(m.Run())
}

func openIn(t *testing.T, namespace *testbed.Namespace, settings config.Snapshots, prefix string) *Engine {
	t.Helper()
	settings.Kubernetes.Namespace = namespace.Name
	engine, err := Open(settings, prefix)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(engine.Close)
	return engine
}

func TestContract(t *testing.T) {
	namespace := testbed.NewNamespace(t)
	enginetest.Run(t, enginetest.Subject{
		Open: func(t *testing.T, settings config.Snapshots, prefix string) snapshot.Engine {
			return openIn(t, namespace, settings, prefix)
		},
		Exec: func(id string, command ...string) error {
			_, err := namespace.Try("kubectl", append([]string{"exec", id, "--"}, command...)...)
			return err
		},
		TakeAway: func(id string) error {
			_, err := namespace.Try("kubectl", "delete", "pod", id, "--wait=false")
			return err
		},
	})
}

// A podBuild is a build in a namespace of its own.
type podBuild struct {
	*enginetest.Build
	namespace *testbed.Namespace
	engine    *Engine
}

func newPodBuild(t *testing.T, template string) podBuild {
	namespace := testbed.NewNamespace(t)
	b := enginetest.NewBuild(t)
	b.Settings.Kubernetes.PodTemplate = config.PodTemplate(template)
	return podBuild{Build: b, namespace: namespace, engine: openIn(t, namespace, b.Settings, b.Prefix)}
}

func (b podBuild) awaitReason(phrase string) {
	b.Await("it is held up by "+phrase, func() bool { return strings.Contains(b.Meter.Read().Waiting, phrase) })
}

// The volume is made only once the pod waits for it, as a provisioner would.
func TestInAClusterAPodWaitsForItsVolumeAndLeavesNone(t *testing.T) {
	class := snapshot.NewToken()
	b := newPodBuild(t, `
spec:
  volumes:
    - name: data
      ephemeral:
        volumeClaimTemplate:
          spec: {storageClassName: c`+class+`, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`)
	if !b.namespace.NodeIsHere() {
		t.Skip("the volume is a folder of this machine, and the node is elsewhere")
	}
	outcome := b.Start(t.Context(), b.engine)
	b.awaitReason("PersistentVolumeClaim")

	folder, err := os.MkdirTemp("", "coldgraph-volume-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(folder) // Only root can, since the files are Neo4j's.
	volume := testbed.File(t, fmt.Sprintf(`---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: v%s}, spec: {
  storageClassName: c%[1]s, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, local: {path: %q},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: Exists}]}]}}}}`,
		class, folder))
	b.namespace.Kubectl("create", "--filename", volume)
	t.Cleanup(func() { b.namespace.Kubectl("delete", "--filename", volume, "--wait=false") })
	built := <-outcome
	b.RequireServing(built.Address, built.Err)

	if _, err := b.namespace.Try("kubectl", "exec", built.ID, "--", "test", "!", "-e", "/run/secrets"); err != nil {
		t.Errorf("the pod has a token: %v", err)
	}
	if err := b.engine.Remove(t.Context(), b.Container); err != nil {
		t.Fatal(err)
	}
	b.AwaitRemoval(b.engine)
	b.Await("its claim is gone", func() bool { return b.namespace.Kubectl("get", "pvc", "--output=name") == "" })
}

func TestInAClusterAPodWaitsForItsQuota(t *testing.T) {
	b := newPodBuild(t, "")
	setQuota := func(memory string) {
		b.namespace.Kubectl("apply", "--filename", testbed.File(t, "---\n{apiVersion: v1, kind: ResourceQuota, "+
			"metadata: {name: team}, spec: {hard: {pods: '9', limits.memory: "+memory+"}}}"))
		b.namespace.Kubectl("wait", "quota/team", `--for=jsonpath={.status.hard.limits\.memory}=`+memory)
	}
	requireRoom := func(pods int) {
		t.Helper()
		trial, err := b.engine.TryPod(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		room, err := b.engine.Room(t.Context(), trial)
		if want := (Room{Pods: pods, Quota: "team", Resource: "limits.memory"}); err != nil || *room != want {
			t.Errorf("got %+v, %v, want %+v", room, err, want)
		}
	}
	setQuota("1Gi")
	requireRoom(0)
	outcome := b.Start(t.Context(), b.engine)
	b.awaitReason("exceeded quota: team")

	setQuota("7Gi")
	built := <-outcome
	b.RequireServing(built.Address, built.Err)
	requireRoom(2)
}

// behindProxy has the engine reach the API server through a proxy, for the rest of the test.
func (b podBuild) behindProxy(t *testing.T) *testbed.TCPProxy {
	server, err := url.Parse(b.engine.cluster.Host)
	if err != nil {
		t.Fatal(err)
	}
	proxy, proxied := testbed.ProxyURL(t, b.engine.cluster.Host)
	cluster := rest.CopyConfig(b.engine.cluster)
	cluster.Host = proxied
	cluster.ServerName = server.Hostname()
	if err := b.engine.connectTo(cluster); err != nil {
		t.Fatal(err)
	}
	return proxy
}

func TestInAClusterAWaitingPodOutlastsAnOutage(t *testing.T) {
	b := newPodBuild(t, "spec: {schedulingGates: [{name: coldgraph.test/gate}]}")
	proxy := b.behindProxy(t)
	proxy.Refuse(true)
	outcome := b.Start(t.Context(), b.engine)
	b.awaitReason(proxy.Addr)
	proxy.Refuse(false)
	b.awaitReason("SchedulingGated")

	proxy.Refuse(true)
	proxy.Cut()
	b.awaitReason(proxy.Addr)
	b.namespace.Kubectl("patch", "pod", podName(b.Container), "--type=merge", `--patch={"spec":{"schedulingGates":[]}}`)
	proxy.Refuse(false)
	built := <-outcome
	b.RequireServing(built.Address, built.Err)
}

func TestInAClusterABuildThatIsCutOffIsLost(t *testing.T) {
	for name, fail := range map[string]func(*testbed.TCPProxy){
		"every connection breaks": (*testbed.TCPProxy).Cut,
		"no new one opens":        func(proxy *testbed.TCPProxy) { proxy.Refuse(true) },
	} {
		t.Run(name, func(t *testing.T) {
			b := newPodBuild(t, "")
			proxy := b.behindProxy(t)
			outcome := b.Start(t.Context(), b.engine)
			b.Await("it imports", func() bool { return b.Meter.Read().Phase == "importing" })
			fail(proxy)
			if err := (<-outcome).Err; !errors.Is(err, snapshot.ErrContainerLost) {
				t.Errorf("got %v", err)
			}
			proxy.Refuse(false)
		})
	}
}

func TestInAClusterASidecarThatCannotStartSaysWhy(t *testing.T) {
	b := newPodBuild(t, `
spec:
  initContainers:
    - {name: side, image: "no-such-sidecar", imagePullPolicy: Never, restartPolicy: Always,
       securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}`)
	if err := b.Run(b.engine).Err; !strings.Contains(fmt.Sprint(err), "no-such-sidecar") {
		t.Errorf("got %v", err)
	}
}

const smallLogs = "spec: {volumes: [{name: logs, emptyDir: {sizeLimit: 20Mi}}]}"

// overfillLogs has the kubelet evict a pod of the template smallLogs, within a minute or two.
func (b podBuild) overfillLogs() {
	b.namespace.Kubectl("exec", podName(b.Container), "--", "dd", "if=/dev/zero", "of=/logs/filler", "count=60k")
}

func TestInAClusterAnEvictedBuildSaysWhy(t *testing.T) {
	b := newPodBuild(t, smallLogs)
	b.Exported = func(ctx context.Context) (*csvexport.Manifest, error) {
		b.overfillLogs()
		<-ctx.Done()
		return nil, context.Cause(ctx)
	}
	_, err := b.engine.Build(t.Context(), b.BuildSpec)
	if !errors.Is(err, snapshot.ErrContainerLost) || !strings.Contains(err.Error(), "Evicted: Usage of EmptyDir") {
		t.Errorf("got %v", err)
	}
}

// An agent builds a snapshot anew whose container has stopped and cannot be restarted.
func TestInAClusterAnEvictedSnapshotIsGivenUp(t *testing.T) {
	b := newPodBuild(t, smallLogs)
	built := b.Run(b.engine)
	b.RequireServing(built.Address, built.Err)
	b.overfillLogs()
	_, err := b.engine.Restart(t.Context(), b.AwaitStop(b.engine), enginetest.Password)
	if err == nil || !strings.Contains(err.Error(), "ended") {
		t.Errorf("got %v", err)
	}
}

func TestInAClusterAPodThatIsRefusedSaysWhy(t *testing.T) {
	b := newPodBuild(t, "spec: {securityContext: {runAsUser: 0}}")
	_, trialErr := b.engine.TryPod(t.Context())
	for _, err := range []error{trialErr, b.Run(b.engine).Err} {
		if text := fmt.Sprint(err); !strings.Contains(text, "PodSecurity") || !strings.Contains(text, "pod_template") {
			t.Errorf("got %v", err)
		}
	}
}
