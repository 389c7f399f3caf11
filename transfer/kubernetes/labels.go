package kubernetes

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// Every pod has these annotations, which hold the archive's prefix and the fields of a snapshot.Container. The first
// two are labels too, as far as a label can hold their values.
const (
	prefixKey    = "coldgraph.archive"
	snapshotKey  = "coldgraph.snapshot"
	buildKey     = "coldgraph.build"
	archiveIDKey = "coldgraph.archive-id"
)

// The Helm chart's network policy selects pods by this label.
const (
	applicationLabel = "app.kubernetes.io/name"
	application      = "coldgraph-snapshot"
)

// maxNameInPod keeps a pod's name within the 63 characters of a host name.
const maxNameInPod = 36

func podName(c snapshot.Container) string {
	name := strings.ToLower(strings.ReplaceAll(c.Snapshot, "_", "-"))
	return "coldgraph-" + name[:min(len(name), maxNameInPod)] + "-" + c.Build
}

// labelValue shortens a name or a prefix to what a label allows, which begins and ends with a letter or a digit.
func labelValue(text string) string {
	return strings.Trim(text[:min(len(text), validation.LabelValueMaxLength)], "-_.")
}

// mark names a pod, and gives it the labels and annotations of its snapshot.
func (e *Engine) mark(pod *metav1.ObjectMeta, c snapshot.Container) {
	pod.Name = podName(c)
	metav1.SetMetaDataLabel(pod, applicationLabel, application)
	metav1.SetMetaDataLabel(pod, prefixKey, labelValue(e.prefix))
	metav1.SetMetaDataLabel(pod, snapshotKey, labelValue(c.Snapshot))
	metav1.SetMetaDataAnnotation(pod, prefixKey, e.prefix)
	metav1.SetMetaDataAnnotation(pod, snapshotKey, c.Snapshot)
	metav1.SetMetaDataAnnotation(pod, buildKey, c.Build)
	metav1.SetMetaDataAnnotation(pod, archiveIDKey, c.ArchiveID)
}

// markedAs reads back what mark wrote. It returns false for any other pod than the one that this engine has made, such
// as a copy by `kubectl debug`.
func (e *Engine) markedAs(pod *metav1.ObjectMeta) (snapshot.Container, bool) {
	c := snapshot.Container{
		Snapshot:  pod.Annotations[snapshotKey],
		Build:     pod.Annotations[buildKey],
		ArchiveID: pod.Annotations[archiveIDKey],
		ID:        pod.Name,
	}
	return c, pod.Annotations[prefixKey] == e.prefix && pod.Name == podName(c)
}
