package kubernetes

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/transfer/snapshot/launch"
)

// readTemplate returns a pod with exactly one container, which is the server's.
func readTemplate(setting config.PodTemplate) (*corev1.Pod, error) {
	text, err := setting.Read()
	if err != nil {
		return nil, err
	}
	var template corev1.Pod
	if err := yaml.UnmarshalStrict(text, &template); err != nil {
		return nil, usererror.Invalid(config.PodTemplateKey, innermost(err),
			"write it as a pod in YAML, with the keys metadata and spec, and indented with spaces")
	}
	if len(template.Spec.Containers) == 0 {
		template.Spec.Containers = []corev1.Container{{Name: containerName}}
	}
	return &template, checkTemplate(&template)
}

// innermost leaves out the library's account of how it turns YAML into JSON.
func innermost(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return strings.TrimPrefix(strings.Join(strings.Fields(err.Error()), " "), "json: ")
}

// checkTemplate refuses what would let a snapshot outlive its time, or open a way to it beside the gateway. It also
// refuses what newPod would overwrite.
func checkTemplate(template *corev1.Pod) error {
	const (
		remove       = "remove it"
		onlyGateway  = "remove it: snapshots are reached only through the gateway"
		stopsItself  = "remove it: a snapshot's pod ends by itself when the snapshot expires"
		goesAtOnce   = "remove it: a pod whose data was erased must go at once"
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
		{slices.ContainsFunc(server.Env, setsLogin), "NEO4J_AUTH", "use snapshots.password"},
		{len(server.Ports) > 0, "ports", onlyGateway},
		{spec.HostNetwork, "hostNetwork", onlyGateway},
		{spec.RestartPolicy != "", "restartPolicy", stopsItself},
		{spec.TerminationGracePeriodSeconds != nil, "terminationGracePeriodSeconds", goesAtOnce},
		{spec.ActiveDeadlineSeconds != nil, "activeDeadlineSeconds", stopsItself},
		{spec.HostPID || isTrue(spec.ShareProcessNamespace), "a shared process namespace", stopsItself},
		{isTrue(spec.AutomountServiceAccountToken), "automountServiceAccountToken", needsNoToken},
	} {
		if rule.isBroken {
			return usererror.Invalid(config.PodTemplateKey, fmt.Sprintf("the template has %s", rule.what), rule.hint)
		}
	}
	for _, volume := range spec.Volumes {
		if err := checkVolume(volume, spec); err != nil {
			return err
		}
	}
	return nil
}

func isTrue(value *bool) bool { return value != nil && *value }

func setsLogin(variable corev1.EnvVar) bool { return config.IsLoginVariable(variable.Name) }

// checkVolume refuses a volume on which a snapshot's data would outlive its pod, and one whose name is mistyped.
func checkVolume(volume corev1.Volume, spec corev1.PodSpec) error {
	holdsData := volume.Name == dataVolume || volume.Name == logsVolume
	isUsed := holdsData
	for _, container := range slices.Concat(spec.Containers, spec.InitContainers) {
		for _, mount := range container.VolumeMounts {
			if mount.Name == volume.Name {
				isUsed = true
				holdsData = holdsData || (container.Name == containerName && isInDataOrLogs(mount.MountPath))
			}
		}
	}
	switch {
	case !isUsed:
		return usererror.Invalid(config.PodTemplateKey, fmt.Sprintf("no container mounts the volume %q", volume.Name),
			"name it "+dataVolume+" if it is for the snapshot's store")
	case holdsData && volume.EmptyDir == nil && volume.Ephemeral == nil:
		return usererror.Invalid(config.PodTemplateKey, fmt.Sprintf("the volume %q outlives the pod", volume.Name),
			"make it emptyDir or ephemeral: each snapshot needs its own, which must go when it expires")
	}
	return nil
}

// isInDataOrLogs also knows the links to those folders in the image's home.
func isInDataOrLogs(mountPath string) bool {
	folder := strings.TrimPrefix(path.Clean("/"+mountPath), "/var/lib/neo4j") + "/"
	return strings.HasPrefix(folder, launch.DataDir+"/") || strings.HasPrefix(folder, launch.LogsDir+"/")
}
