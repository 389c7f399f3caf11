package kubernetes

import (
	"context"
	"maps"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// A TrialPod is a snapshot's pod as the API server would store it, with the namespace's defaults.
type TrialPod struct{ pod *corev1.Pod }

// TryPod has the API server judge a snapshot's pod, without storing it. A quota that is full is no fault of the pod,
// but the result then lacks the namespace's defaults.
func (e *Engine) TryPod(ctx context.Context) (TrialPod, error) {
	pod, err := e.podFor(ctx, snapshot.Container{Snapshot: "trial", Build: snapshot.NewToken()})
	if err != nil {
		return TrialPod{}, err
	}
	var admitted corev1.Pod
	err = e.request(http.MethodPost, "pods").Param("dryRun", metav1.DryRunAll).Body(pod).Do(ctx).Into(&admitted)
	if isOverQuota(err) {
		return TrialPod{pod: pod}, nil
	}
	return TrialPod{pod: &admitted}, e.explain("create a pod on trial", err)
}

// A Room says how many more snapshots the tightest limit of the namespace's quotas allows.
type Room struct {
	Pods     int
	Quota    string
	Resource string // such as limits.memory
}

// Room returns nil if no quota limits the snapshots. It leaves out the quotas that have a scope.
func (e *Engine) Room(ctx context.Context, trial TrialPod) (*Room, error) {
	var quotas corev1.ResourceQuotaList
	if err := e.request(http.MethodGet, "resourcequotas").Do(ctx).Into(&quotas); err != nil {
		return nil, e.explain("list the quotas", err)
	}
	return tightestRoom(quotas.Items, quotaUse(trial.pod)), nil
}

func tightestRoom(quotas []corev1.ResourceQuota, perPod corev1.ResourceList) (tightest *Room) {
	for _, quota := range quotas {
		if len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(quota.Spec.Hard)) {
			need := perPod[name]
			if need.IsZero() {
				continue
			}
			free := quota.Spec.Hard[name].DeepCopy()
			free.Sub(quota.Status.Used[name])
			pods := max(0, int(free.AsFloat64Slow()/need.AsFloat64Slow()+roundingSlack))
			if tightest == nil || pods < tightest.Pods {
				tightest = &Room{Pods: pods, Quota: quota.Name, Resource: string(name)}
			}
		}
	}
	return tightest
}

// roundingSlack lets three pods of 0.1 CPU fit into 0.3.
const roundingSlack = 1e-9

// quotaUse returns what one pod takes, by the names that a quota has for it.
func quotaUse(pod *corev1.Pod) corev1.ResourceList {
	use := corev1.ResourceList{}
	add := func(name string, amount resource.Quantity) {
		sum := use[corev1.ResourceName(name)]
		sum.Add(amount)
		use[corev1.ResourceName(name)] = sum
	}
	one := resource.MustParse("1")
	add("pods", one)
	add("count/pods", one)
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		runsThroughout := container.Name == containerName || container.RestartPolicy != nil
		if !runsThroughout {
			continue
		}
		for name, amount := range container.Resources.Requests {
			add(string(name), amount)
			add("requests."+string(name), amount)
		}
		for name, amount := range container.Resources.Limits {
			add("limits."+string(name), amount)
		}
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil {
			add("persistentvolumeclaims", one)
			add("count/persistentvolumeclaims", one)
			add("requests.storage", *volume.Ephemeral.VolumeClaimTemplate.Spec.Resources.Requests.Storage())
		}
	}
	return use
}
