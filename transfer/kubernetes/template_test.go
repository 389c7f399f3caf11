package kubernetes

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// openWith reads the value of pod_template as the settings file has it.
func openWith(t *testing.T, value string) (*Engine, error) {
	t.Helper()
	settings, err := config.Parse([]byte("snapshots:\n engine: kubernetes\n kubernetes:\n  pod_template: "+value), nil)
	if err != nil {
		t.Fatal(err)
	}
	return Open(settings.Snapshots, "archive")
}

func indented(text string) string { return strings.ReplaceAll("\n"+text, "\n", "\n    ") }

const fullTemplate = `metadata:
  labels: {team: "007"}
spec:
  nodeSelector: {pool: "no"}
  tolerations: [{key: pool, operator: Exists}]
  imagePullSecrets: [{name: registry}]
  securityContext: {runAsUser: 1000}
  containers:
    - name: neo4j
      resources: {requests: {cpu: 2}}
  volumes:
    - {name: data, emptyDir: {sizeLimit: 9Gi}}
`

func TestATemplateGivesTheSamePodInEveryForm(t *testing.T) {
	asPod := "apiVersion: v1\nkind: Pod\n" + fullTemplate
	fromWindows := "\ufeff---\r\n" + strings.ReplaceAll(asPod, "\n", "\r\n")
	var first *corev1.Pod
	for _, value := range []string{
		indented(fullTemplate),
		"|" + indented(fullTemplate),
		testbed.File(t, fullTemplate),
		testbed.File(t, fromWindows),
	} {
		engine, err := openWith(t, value)
		if err != nil {
			t.Fatalf("%s: %v", value, err)
		}
		pod := engine.newPod(snapshot.Container{Snapshot: "q1", Build: "b"})
		pod.TypeMeta = metav1.TypeMeta{}
		if first == nil {
			first = pod
		}
		if diff := cmp.Diff(first, pod); diff != "" {
			t.Errorf("%s:\n%s", value, diff)
		}
	}

	spec := first.Spec
	requests := spec.Containers[0].Resources.Requests
	got := []any{
		first.Labels["team"], spec.NodeSelector["pool"], spec.Tolerations[0].Key, spec.ImagePullSecrets[0].Name,
		*spec.SecurityContext.RunAsUser, *spec.SecurityContext.RunAsNonRoot,
		requests.Cpu().String(), requests.Memory().String(),
		len(spec.Volumes), spec.Volumes[0].EmptyDir.SizeLimit.String(), *spec.AutomountServiceAccountToken,
	}
	want := []any{"007", "no", "pool", "registry", int64(1000), true, "2", "2Gi", 2, "9Gi", false}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWrongTemplatesAreRefused(t *testing.T) {
	const storeOnTheNode = "{spec: {volumes: [{name: fast, hostPath: {path: /ssd}}], " +
		"containers: [{name: neo4j, volumeMounts: [{name: fast, mountPath: /data/databases}]}]}}"
	for value, want := range map[string]string{
		storeOnTheNode:        `"fast" outlives the pod`,
		testbed.File(t, "\n"): "the file is empty",
		"{spec: {volumes: [{name: date, emptyDir: {}}]}}": `no container mounts the volume "date"`,
		"{spec: {terminationGracePeriodSeconds: 60}}":     "at once",
		"/no/such/file":                                   "cannot read the file",
		"{nodeSelector: {a: b}}":                          "metadata and spec",
		"{spec: {nodeSelecter: {a: b}}}":                  `pod_template: unknown field "nodeSelecter"`,
		"{kind: Deployment}":                              "another kind",
		"{metadata: {namespace: a}}":                      "snapshots.kubernetes.namespace",
		"{spec: {containers: [{name: main}]}}":            "another container than neo4j",
		"{spec: {hostNetwork: true}}":                     "only through the gateway",
		"{spec: {shareProcessNamespace: true}}":           "ends by itself",
		"{spec: {activeDeadlineSeconds: 60}}":             "ends by itself",
		"{spec: {automountServiceAccountToken: true}}":    "needs no login",
		"{spec: {containers: [{name: neo4j, image: a}]}}": "snapshots.image",
		"{spec: {containers: [{name: neo4j, env: [{name: NEO4J_AUTH, value: none}]}]}}": "snapshots.password",
		"{spec: {containers: [{name: neo4j, resources: {limits: {memory: 1Gi}}}]}}":     "snapshots.memory",
		"{spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: a}}]}}":      "emptyDir or ephemeral",
	} {
		_, err := openWith(t, value)
		fault, _ := errors.AsType[*usererror.Error](err)
		if fault == nil || fault.Setting != config.PodTemplateKey || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", value, err, want)
		}
	}
}

func TestEveryNameGivesAValidPod(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		engine := &Engine{prefix: rapid.StringMatching(`[a-z0-9][a-z0-9_.-]{0,63}`).Draw(t, "prefix")}
		want := snapshot.Container{
			Snapshot:  rapid.StringMatching(`[\w-]{1,63}`).Draw(t, "name"),
			Build:     snapshot.NewToken(),
			ArchiveID: snapshot.NewToken(),
		}
		var pod metav1.ObjectMeta
		engine.mark(&pod, want)
		faults := validation.IsDNS1123Label(pod.Name)
		for _, value := range pod.Labels {
			faults = append(faults, validation.IsValidLabelValue(value)...)
		}
		want.ID = pod.Name
		if got, isOurs := engine.markedAs(&pod); len(faults) > 0 || !isOurs || got != want {
			t.Errorf("%+v is read as %+v, and has the faults %q", pod, got, faults)
		}
	})
}

func TestTheTightestLimitOfTheQuotasCounts(t *testing.T) {
	engine, err := openWith(t, "{spec: {containers: [{name: neo4j, resources: {requests: {cpu: 100m}}}]}}")
	if err != nil {
		t.Fatal(err)
	}
	quota := func(name corev1.ResourceName, hard, used string) (quota corev1.ResourceQuota) {
		quota.Name = "of " + string(name)
		quota.Spec.Hard = corev1.ResourceList{name: resource.MustParse(hard)}
		quota.Status.Used = corev1.ResourceList{name: resource.MustParse(used)}
		return quota
	}
	scoped := quota("pods", "0", "0")
	scoped.Spec.Scopes = []corev1.ResourceQuotaScope{corev1.ResourceQuotaScopeBestEffort}
	quotas := []corev1.ResourceQuota{
		scoped, quota("secrets", "0", "0"), quota("limits.memory", "10Gi", "1Gi"), quota("cpu", "1", "700m"),
	}
	perPod := quotaUse(engine.newPod(snapshot.Container{}))
	for count, want := range map[int]*Room{
		2: nil,
		3: {Pods: 4, Quota: "of limits.memory", Resource: "limits.memory"},
		4: {Pods: 3, Quota: "of cpu", Resource: "cpu"},
	} {
		if diff := cmp.Diff(want, tightestRoom(quotas[:count], perPod)); diff != "" {
			t.Errorf("with %d quotas: %s", count, diff)
		}
	}
}
