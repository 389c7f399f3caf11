// Package kubernetes is the snapshot.Engine that runs each snapshot as a pod. No other package uses Kubernetes' client.
// Package launch has the steps of a build.
//
// A pod's data lives and dies with it, so only an agent can replace one that is evicted or deleted. The kubelet
// restarts a server that has crashed, and the pod completes when the snapshot expires.
//
// The agent and the gateway dial a pod's own IP address, so both must run in the cluster.
package kubernetes

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// callTimeout limits each call to the API server, other than a stream.
const callTimeout = 30 * time.Second

// An Engine is a client of one namespace, for the snapshots of one archive. It is safe for concurrent use.
type Engine struct {
	settings config.Snapshots
	prefix   string      // the archive's
	template *corev1.Pod // never changed

	// If connectErr is set, the fields below it are not.
	connectErr error
	namespace  string
	cluster    *rest.Config
	http       *http.Client
	// These stand in for the typed clients, each of which links in all of Kubernetes' API groups.
	core          *rest.RESTClient
	authorization *rest.RESTClient

	identity atomic.Pointer[string] // nil until Identify has succeeded
}

var _ snapshot.Engine = (*Engine)(nil)

func init() {
	// The client logs what it also returns as an error, and in a format of its own.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
}

// Open reads the pod template and prepares a client, and does not dial yet. It finds the cluster as kubectl does. If
// there is none, it still succeeds, so that it does not stop a service that only archives. Version, Identify and
// Containers then fail, and no other call to the cluster may be made.
func Open(settings config.Snapshots, prefix string) (*Engine, error) {
	template, err := readTemplate(settings.Kubernetes.PodTemplate)
	if err != nil {
		return nil, err
	}
	e := &Engine{settings: settings, prefix: prefix, template: template}
	if err := e.connect(); err != nil {
		e.connectErr = noCluster(err)
	}
	return e, nil
}

func (e *Engine) connect() error {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.MigrationRules = nil // They would write files.
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{})
	cluster, err := kubeconfig.ClientConfig()
	if err != nil {
		return err
	}
	ownNamespace, _, err := kubeconfig.Namespace()
	if err != nil {
		return err
	}
	e.namespace = cmp.Or(e.settings.Kubernetes.Namespace, ownNamespace)
	return e.connectTo(cluster)
}

func (e *Engine) connectTo(cluster *rest.Config) (err error) {
	e.cluster = cluster
	e.cluster.UserAgent = "coldgraph"
	e.cluster.QPS = -1 // The server has limits of its own, and several builds at once would exceed the client's.
	e.http, err = rest.HTTPClientFor(e.cluster)
	if err != nil {
		return err
	}
	e.core, err = e.clientFor("/api", corev1.SchemeGroupVersion, corev1.AddToScheme)
	if err != nil {
		return err
	}
	e.authorization, err = e.clientFor("/apis", authorizationv1.SchemeGroupVersion, authorizationv1.AddToScheme)
	return err
}

func (e *Engine) clientFor(
	apiPath string, group schema.GroupVersion, addTypes func(*runtime.Scheme) error,
) (*rest.RESTClient, error) {
	scheme := runtime.NewScheme()
	if err := addTypes(scheme); err != nil {
		return nil, err
	}
	cluster := rest.CopyConfig(e.cluster)
	cluster.APIPath = apiPath
	cluster.GroupVersion = &group
	cluster.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	return rest.RESTClientForConfigAndClient(cluster, e.http)
}

// request begins a request for a kind of resource in the namespace.
func (e *Engine) request(verb, resource string) *rest.Request {
	return e.core.Verb(verb).Namespace(e.namespace).Resource(resource).Timeout(callTimeout)
}

// Close drops the idle connections.
func (e *Engine) Close() {
	if e.http != nil {
		e.http.CloseIdleConnections()
	}
}

// Address names the API server and the namespace.
func (e *Engine) Address() string {
	if e.connectErr != nil {
		return "no cluster"
	}
	return fmt.Sprintf("%s (namespace %s)", e.cluster.Host, e.namespace)
}

// Version returns the cluster's version, such as "Kubernetes v1.34.3", or an error that says how to reach it.
func (e *Engine) Version(ctx context.Context) (string, error) {
	if e.connectErr != nil {
		return "", e.connectErr
	}
	var info version.Info
	body, err := e.core.Get().AbsPath("/version").Timeout(callTimeout).DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(body, &info)
	}
	return "Kubernetes " + info.GitVersion, e.explain("ask Kubernetes for its version", err)
}

// Identify returns the namespace's uid. The API server's address would not do, since most clusters have the same one.
func (e *Engine) Identify(ctx context.Context) (string, error) {
	if e.connectErr != nil {
		return "", e.connectErr
	}
	if known := e.identity.Load(); known != nil {
		return *known, nil
	}
	var namespace corev1.Namespace
	err := e.core.Get().Resource("namespaces").Name(e.namespace).Timeout(callTimeout).Do(ctx).Into(&namespace)
	if err != nil {
		return "", e.explain("read the namespace "+e.namespace, err)
	}
	identity := "kubernetes " + e.namespace + " " + string(namespace.UID)
	e.identity.Store(&identity)
	return identity, nil
}
