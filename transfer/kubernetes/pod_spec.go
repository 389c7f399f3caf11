package kubernetes

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/launch"
)

// The names by which a pod template refers to the parts of a pod.
const (
	containerName = "neo4j"
	dataVolume    = "data"
	logsVolume    = "logs"
)

// defaultCPU is only requested. There is no limit, since a build is short and uses all that it gets.
const defaultCPU = "250m"

// graceSeconds is short. A pod's data needs no clean shutdown, and must go quickly if it was erased from the archive.
const graceSeconds = 1

// newPod fills the template in for one build.
func (e *Engine) newPod(c snapshot.Container) *corev1.Pod {
	pod := e.template.DeepCopy()
	e.mark(&pod.ObjectMeta, c)

	spec := &pod.Spec
	spec.RestartPolicy = corev1.RestartPolicyOnFailure
	spec.TerminationGracePeriodSeconds = new(int64(graceSeconds))
	spec.AutomountServiceAccountToken = new(false)
	spec.EnableServiceLinks = new(false) // The image would take the variables of a Service "neo4j" for settings.
	// The server looks up the name of the address that it listens on. Under a network policy that takes ten seconds.
	spec.HostAliases = append(spec.HostAliases, corev1.HostAlias{IP: "0.0.0.0", Hostnames: []string{"any.invalid"}})
	mountVolume(spec, dataVolume, launch.DataDir)
	mountVolume(spec, logsVolume, launch.LogsDir)
	restrict(spec)
	e.fillInServer(&spec.Containers[0])
	return pod
}

func (e *Engine) fillInServer(server *corev1.Container) {
	server.Image = e.settings.Image
	for _, argument := range launch.Command() {
		server.Args = append(server.Args, literal(argument))
	}
	for _, name := range slices.Sorted(maps.Keys(e.settings.Env)) {
		server.Env = append(server.Env, corev1.EnvVar{Name: name, Value: literal(e.settings.Env[name])})
	}
	server.Stdin = true
	server.StdinOnce = true
	server.TTY = false
	server.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	server.Ports = []corev1.ContainerPort{
		{Name: "http", ContainerPort: launch.HTTPPort},
		{Name: "bolt", ContainerPort: launch.BoltPort},
	}
	// HTTP opens last, and only on the read-only server.
	httpIsOpen := corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(launch.HTTPPort)}}
	server.ReadinessProbe = cmp.Or(server.ReadinessProbe, &corev1.Probe{ProbeHandler: httpIsOpen, PeriodSeconds: 2})

	memory := *resource.NewQuantity(int64(e.settings.Memory), resource.BinarySI)
	limits := corev1.ResourceList{corev1.ResourceMemory: memory}
	requests := corev1.ResourceList{corev1.ResourceMemory: memory, corev1.ResourceCPU: resource.MustParse(defaultCPU)}
	maps.Copy(limits, server.Resources.Limits)
	maps.Copy(requests, server.Resources.Requests)
	server.Resources.Limits = limits
	server.Resources.Requests = requests
}

// literal keeps the kubelet from replacing $(NAME) and $$.
func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

// mountVolume mounts the template's volume of that name, or else an empty folder on the node.
func mountVolume(spec *corev1.PodSpec, name, path string) {
	if !slices.ContainsFunc(spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == name }) {
		emptyDir := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: emptyDir})
	}
	server := &spec.Containers[0]
	// The template may have mounted that volume itself. If it has put another one there, Kubernetes refuses the pod.
	isMounted := func(mount corev1.VolumeMount) bool { return mount.Name == name && mount.MountPath == path }
	if !slices.ContainsFunc(server.VolumeMounts, isMounted) {
		server.VolumeMounts = append(server.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: path})
	}
}

// restrict sets what the "restricted" level of Pod Security demands, wherever the template is silent. The root
// filesystem stays writable, since the image's entrypoint edits its settings there.
func restrict(spec *corev1.PodSpec) {
	spec.SecurityContext = cmp.Or(spec.SecurityContext, &corev1.PodSecurityContext{})
	pod := spec.SecurityContext
	neo4j := new(int64(launch.UserID))
	pod.RunAsNonRoot = cmp.Or(pod.RunAsNonRoot, new(true))
	pod.RunAsUser = cmp.Or(pod.RunAsUser, neo4j)
	pod.RunAsGroup = cmp.Or(pod.RunAsGroup, neo4j)
	pod.FSGroup = cmp.Or(pod.FSGroup, neo4j)
	runtimeDefault := &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	pod.SeccompProfile = cmp.Or(pod.SeccompProfile, runtimeDefault)

	spec.Containers[0].SecurityContext = cmp.Or(spec.Containers[0].SecurityContext, &corev1.SecurityContext{})
	server := spec.Containers[0].SecurityContext
	server.AllowPrivilegeEscalation = cmp.Or(server.AllowPrivilegeEscalation, new(false))
	server.Capabilities = cmp.Or(server.Capabilities, &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}})
}
