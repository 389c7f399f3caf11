package config

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// The values of snapshots.engine.
const (
	EngineDocker     = "docker"
	EngineKubernetes = "kubernetes"
)

// PodTemplateKey is the setting that holds a PodTemplate.
const PodTemplateKey = "snapshots.kubernetes.pod_template"

var (
	namespacePattern  = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
	objectNamePattern = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$`)
)

// Kubernetes says where the pods of snapshots run, and what they are made from.
type Kubernetes struct {
	Namespace   string      `yaml:"namespace"` // empty for that of this pod, or of the kubeconfig's context
	PodTemplate PodTemplate `yaml:"pod_template"`
	Owner       string      `yaml:"owner"` // a ConfigMap in that namespace, with which Kubernetes deletes the pods
}

// A PodTemplate is a pod in YAML, or the path of a file that has one.
type PodTemplate string

// UnmarshalText takes any text. The engine checks what it says.
func (p *PodTemplate) UnmarshalText(text []byte) error {
	*p = PodTemplate(text)
	return nil
}

// Read returns the YAML, which is empty if there is no template.
func (p PodTemplate) Read() ([]byte, error) {
	text := string(p)
	isPath := text != "" && !strings.Contains(text, "\n") && !strings.Contains(text, ": ") && text[0] != '{'
	if !isPath {
		return []byte(text), nil
	}
	content, err := readFile(text)
	if err == nil && len(bytes.TrimSpace(content)) == 0 {
		err = errors.New("the file is empty")
	}
	if err != nil {
		return nil, usererror.Invalid(PodTemplateKey, err.Error(),
			"name a file with a pod in YAML, or write that pod's keys under the setting")
	}
	return content, nil
}

// OnKubernetes reports whether snapshots are pods.
func (s Snapshots) OnKubernetes() bool { return s.Engine == EngineKubernetes }

// validateEngine refuses the settings of the other engine, which would be ignored.
func (s Snapshots) validateEngine(f *faults) {
	f.check("snapshots.engine", checkOneOf(s.Engine, EngineDocker, EngineKubernetes))
	if s.Engine == EngineDocker && s.Kubernetes != (Kubernetes{}) {
		f.add("snapshots.kubernetes", "the engine is Docker", "set snapshots.engine to kubernetes, or remove this")
	}
	if !s.OnKubernetes() {
		return
	}
	const onlyDocker = "this is for Docker, and the engine is Kubernetes"
	if len(s.Ports) > 0 {
		f.add("snapshots.ports", onlyDocker, "remove it: pods are reached through the gateway, "+
			"and snapshots.max_active says how many run")
	}
	if s.DockerHost != "" {
		f.add("snapshots.docker_host", onlyDocker, "remove it")
	}
	if s.Network != "" {
		f.add("snapshots.network", onlyDocker, "remove it")
	}
	if s.RegistryUser != "" {
		f.add("snapshots.registry_user", onlyDocker, "give imagePullSecrets in "+PodTemplateKey)
	}
	f.check("snapshots.kubernetes.namespace", checkObjectName(s.Kubernetes.Namespace, namespacePattern))
	f.check("snapshots.kubernetes.owner", checkObjectName(s.Kubernetes.Owner, objectNamePattern))
}

func checkObjectName(name string, pattern *regexp.Regexp) error {
	if name == "" || pattern.MatchString(name) {
		return nil
	}
	return usererror.New(fmt.Sprintf("%.80q is not a name in Kubernetes", name), "use lower-case letters, digits and -")
}
