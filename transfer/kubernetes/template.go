package kubernetes

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// readTemplate returns a pod with exactly one container, which is the server's.
func readTemplate(setting config.PodTemplate) (*corev1.Pod, error) {
	text, err := setting.Read()
	if err != nil {
		return nil, err
	}
	var template corev1.Pod
	if err := yaml.UnmarshalStrict(text, &template); err != nil {
		return nil, usererror.Invalid(config.PodTemplateKey, strings.Join(strings.Fields(err.Error()), " "),
			"write it as a pod, with the keys metadata and spec")
	}
	if len(template.Spec.Containers) == 0 {
		template.Spec.Containers = []corev1.Container{{Name: containerName}}
	}
	return &template, checkTemplate(&template)
}

// checkTemplate refuses what would let a snapshot outlive its time, or open a way to it beside the gateway. It also
// refuses what newPod would overwrite.
func checkTemplate(template *corev1.Pod) error {
	const (
		remove       = "remove it"
		onlyGateway  = "remove it: snapshots are reached only through the gateway"
		stopsItself  = "remove it: a snapshot's pod ends by itself when the snapshot expires"
		needsNoToken = "remove it: a snapshot needs no login to Kubernetes"
	)
	spec := template.Spec
	server := spec.Containers[0]
	_, hasMemoryLimit := server.Resources.Limits[corev1.ResourceMemory]
	for _, rule := range []struct {
		isBroken   bool
		what, hint string
	}{
		{template.Kind != "" && template.Kind != "Pod", "another kind than Pod", "write a pod"},
		{template.Namespace != "", "a namespace", "use snapshots.kubernetes.namespace"},
		{
			len(spec.Containers) > 1 || server.Name != containerName, "another container than " + containerName,
			"name the server's container so, and list a sidecar under initContainers with restartPolicy: Always",
		},
		{server.Image != "", "an image", "use snapshots.image"},
		{len(server.Command)+len(server.Args) > 0, "a command or args", remove},
		{hasMemoryLimit, "a memory limit", "use snapshots.memory"},
		{slices.ContainsFunc(server.Env, isLoginVariable), "NEO4J_AUTH", "use snapshots.password"},
		{len(server.Ports) > 0, "ports", onlyGateway},
		{spec.HostNetwork, "hostNetwork", onlyGateway},
		{spec.RestartPolicy != "", "restartPolicy", stopsItself},
		{spec.ActiveDeadlineSeconds != nil, "activeDeadlineSeconds", stopsItself},
		{spec.HostPID || isTrue(spec.ShareProcessNamespace), "a shared process namespace", stopsItself},
		{isTrue(spec.AutomountServiceAccountToken), "automountServiceAccountToken", needsNoToken},
		{
			slices.ContainsFunc(spec.Volumes, isLastingDataVolume), "a volume " + dataVolume + " that outlives the pod",
			"make it emptyDir or ephemeral: each snapshot needs its own, which must go when it expires",
		},
	} {
		if rule.isBroken {
			return usererror.Invalid(config.PodTemplateKey, fmt.Sprintf("the template has %s", rule.what), rule.hint)
		}
	}
	return nil
}

func isTrue(value *bool) bool { return value != nil && *value }

func isLoginVariable(variable corev1.EnvVar) bool {
	return strings.HasPrefix(variable.Name, "NEO4J_AUTH")
}

func isLastingDataVolume(volume corev1.Volume) bool {
	return volume.Name == dataVolume && volume.EmptyDir == nil && volume.Ephemeral == nil
}
