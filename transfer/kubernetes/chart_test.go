package kubernetes

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// Helm would read NO, 007 and 1.10 as other values, and {{ as a template.
const chartSettings = "\ufeff# Ünïcode, and {{ .Values }}\r\n" + `
elasticsearch: {user: coldgraph}
archive:
  older_than: 2y
  rules: [{label: Order, time: at, unless: {status: [NO, 007, 1.10]}}]
snapshots:
  kubernetes: {namespace: snapshots}
`

const everyValue = `
image: {repository: example/coldgraph}
secrets:
  neo4jPassword: {name: s, key: neo4j}
  elasticsearchPassword: {name: s, key: elasticsearch}
  uiToken: {name: s, key: token}
  snapshotPassword: {name: s, key: snapshots}
ingress: {enabled: true, host: cold.example.com, tlsSecret: tls, className: nginx, annotations: {a: b}}
serviceMonitor: {enabled: true, labels: {release: prometheus}}
transfer: {workVolume: {emptyDir: {sizeLimit: 9Gi}}}
extraEnv: [{name: TZ, value: UTC}]
extraVolumes: [{name: ca, secret: {secretName: ca}}]
extraVolumeMounts: [{name: ca, mountPath: /ca}]
podLabels: {a: b}
podAnnotations: {a: b}
nodeSelector: {a: b}
`

// A manifest has the keys that the tests read, of any kind of object.
type manifest struct {
	Kind     string
	Metadata metav1.ObjectMeta
	Data     map[string]string
	Rules    []struct{ Verbs, Resources, ResourceNames []string }
	Spec     struct {
		Template    corev1.PodTemplateSpec
		PodSelector metav1.LabelSelector
		Ingress     []struct {
			From []struct{ PodSelector metav1.LabelSelector }
		}
	}
}

func helmArguments(t *testing.T, values, settings string) []string {
	return []string{
		testbed.Chart(), "--namespace=cold",
		"--values", testbed.File(t, values), "--set-file", "settings=" + testbed.File(t, settings),
	}
}

// render returns the objects of the release "x" by kind and name, as in "Role snapshots".
func render(t *testing.T, values, settings string) (map[string]manifest, error) {
	t.Helper()
	printed, err := testbed.Helm(t, append([]string{"template", "x"}, helmArguments(t, values, settings)...)...)
	objects := map[string]manifest{}
	for document := range strings.SplitSeq(printed, "\n---\n") {
		var object manifest
		if err := yaml.Unmarshal([]byte(document), &object); err != nil {
			t.Fatalf("%v in\n%s", err, document)
		}
		objects[object.Kind+" "+strings.TrimPrefix(object.Metadata.Name, "x-coldgraph-")] = object
	}
	return objects, err
}

func mustRender(t *testing.T, values string) map[string]manifest {
	t.Helper()
	lint := append([]string{"lint", "--strict"}, helmArguments(t, values, "")...)
	if printed, err := testbed.Helm(t, lint...); err != nil {
		t.Fatal(printed, err)
	}
	objects, err := render(t, values, chartSettings)
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

// settingsOf returns what a Deployment's process reads. Each secret has its key as its value.
func settingsOf(t *testing.T, objects map[string]manifest, component string) *config.Config {
	t.Helper()
	var environ []string
	for _, variable := range objects["Deployment "+component].Spec.Template.Spec.Containers[0].Env {
		if variable.ValueFrom != nil {
			variable.Value = variable.ValueFrom.SecretKeyRef.Key
		}
		environ = append(environ, variable.Name+"="+variable.Value)
	}
	settings, err := config.Parse([]byte(objects["ConfigMap settings"].Data["coldgraph.yaml"]), environ)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func TestTheChartPassesTheSettingsOnAsTheyAre(t *testing.T) {
	objects := mustRender(t, everyValue)
	if got := objects["ConfigMap settings"].Data["coldgraph.yaml"]; got != chartSettings {
		t.Errorf("the file arrives as %q", got)
	}
	site := settingsOf(t, objects, "ui").UI
	if site.SiteURL() != "https://cold.example.com" || site.DriverURL() != "bolt://x-coldgraph-ui.cold.svc:8080" {
		t.Errorf("the page is at %s and %s", site.SiteURL(), site.DriverURL())
	}
}

func TestEachPodOfTheChartHasOnlyTheLoginsThatItNeeds(t *testing.T) {
	objects := mustRender(t, everyValue)
	for component, want := range map[string][]any{
		"archival": {"neo4j", "elasticsearch", "", "", false},
		"transfer": {"", "elasticsearch", "", "snapshots", true},
		"ui":       {"", "elasticsearch", "token", "", false},
	} {
		s := settingsOf(t, objects, component)
		got := []any{
			string(s.Neo4j.Password), string(s.Elasticsearch.Password),
			string(s.UI.Token), string(s.Snapshots.Password),
			*objects["Deployment "+component].Spec.Template.Spec.AutomountServiceAccountToken,
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", component, diff)
		}
	}
}

func TestTheChartsRoleAndPolicyFitTheEngine(t *testing.T) {
	objects := mustRender(t, "image: {repository: example/coldgraph}")
	settings := settingsOf(t, objects, "transfer").Snapshots
	engine, err := Open(settings, "archive")
	if err != nil {
		t.Fatal(err)
	}
	engine.namespace = settings.Kubernetes.Namespace // Open leaves it unset without a cluster.

	granted := map[Right]bool{}
	for _, rule := range objects["Role snapshots"].Rules {
		for _, verb := range rule.Verbs {
			for _, resource := range rule.Resources {
				granted[Right{Verb: verb, Resource: resource, Name: strings.Join(rule.ResourceNames, ",")}] = true
			}
		}
	}
	isMissing := func(right Right) bool { return !granted[right] }
	if needed := engine.Rights(); len(granted) != len(needed) || slices.ContainsFunc(needed, isMissing) {
		t.Errorf("the Role grants %v, want %v", slices.Collect(maps.Keys(granted)), needed)
	}
	for _, kind := range []string{"Role", "RoleBinding", "ConfigMap", "NetworkPolicy"} {
		if namespace := objects[kind+" snapshots"].Metadata.Namespace; namespace != "snapshots" {
			t.Errorf("the %s is in %q", kind, namespace)
		}
	}

	policy := objects["NetworkPolicy snapshots"].Spec
	podLabels := map[string]labels.Set{"snapshot": engine.newPod(snapshot.Container{Snapshot: "q1"}).Labels}
	for _, component := range []string{"archival", "transfer", "ui"} {
		podLabels[component] = objects["Deployment "+component].Spec.Template.Labels
	}
	requireSelects(t, policy.PodSelector, podLabels, "snapshot")
	requireSelects(t, policy.Ingress[0].From[0].PodSelector, podLabels, "transfer", "ui")
}

func requireSelects(t *testing.T, written metav1.LabelSelector, podLabels map[string]labels.Set, want ...string) {
	t.Helper()
	selector, err := metav1.LabelSelectorAsSelector(&written)
	if err != nil {
		t.Fatal(err)
	}
	for pod, set := range podLabels {
		if selector.Matches(set) != slices.Contains(want, pod) {
			t.Errorf("%s is wrong about %s", selector, pod)
		}
	}
}

func TestTheChartRefusesWrongValues(t *testing.T) {
	const image = "image: {repository: a}\n"
	for _, test := range []struct{ values, settings, want string }{
		{"", "", "image.repository is missing"},
		{image + "ui: {replica: 2}", "", "replica"},
		{image + "secrets: {neo4jPassword: {name: a}}", "", "key"},
		{image + "secrets: {neo4jPassword: text}", "", "neo4jPassword"},
		{image + "ingress: {enabled: true}", "", "ingress.host is missing"},
		{image, "coldgraph.yaml", "--set-file"},
		{image, "\xff\xfea\x00:\x00", "UTF-8"},
		{image, "neo4j: {password: hunter2}", "secrets.neo4jPassword"},
		{image, "elasticsearch: {url: ['http://a:hunter2@b']}", "secrets.elasticsearchPassword"},
		{image, "snapshots: {kubernetes: a}", "snapshots.kubernetes needs keys"},
		{image, "amqp: {url: 'amqp://a:hunter2@b'}", "secrets.amqpUrl"},
		{image, "ui: {oidc: {client_secret: hunter2}}", "secrets.oidcClientSecret"},
	} {
		_, err := render(t, test.values, test.settings)
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q and %q: got %v, want %q", test.values, test.settings, err, test.want)
		}
	}
}
