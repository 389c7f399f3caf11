package kubernetes

import (
	"context"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
)

// A Right is one verb on one kind of resource in the namespace.
type Right struct {
	Verb     string
	Resource string // with its subresource, as in pods/exec
	Name     string // empty for all
}

func (r Right) String() string { return strings.TrimSpace(r.Verb + " " + r.Resource + " " + r.Name) }

// Rights returns all that the engine and its checks ask of the API server. The Helm chart's Role grants just these.
func (e *Engine) Rights() []Right {
	rights := []Right{
		{Verb: "create", Resource: "pods"},
		{Verb: "get", Resource: "pods"},
		{Verb: "list", Resource: "pods"},
		{Verb: "delete", Resource: "pods"},
		{Verb: "create", Resource: "pods/attach"},
		{Verb: "create", Resource: "pods/exec"},
		{Verb: "get", Resource: "namespaces", Name: e.namespace},
		{Verb: "list", Resource: "resourcequotas"},
	}
	if owner := e.settings.Kubernetes.Owner; owner != "" {
		rights = append(rights, Right{Verb: "get", Resource: "configmaps", Name: owner})
	}
	return rights
}

// MissingRights returns those of Rights that this process lacks.
func (e *Engine) MissingRights(ctx context.Context) (missing []Right, err error) {
	for _, right := range e.Rights() {
		resource, subresource, _ := strings.Cut(right.Resource, "/")
		var review authorizationv1.SelfSubjectAccessReview
		review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Namespace:   e.namespace,
			Verb:        right.Verb,
			Resource:    resource,
			Subresource: subresource,
			Name:        right.Name,
		}
		request := e.authorization.Post().Resource("selfsubjectaccessreviews").Timeout(callTimeout).Body(&review)
		if err := request.Do(ctx).Into(&review); err != nil {
			return nil, e.explain("ask for the right to "+right.String(), err)
		}
		if !review.Status.Allowed {
			missing = append(missing, right)
		}
	}
	return missing, nil
}
