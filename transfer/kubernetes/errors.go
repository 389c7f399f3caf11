package kubernetes

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// ErrNoCluster is under the error of a process that has neither a kubeconfig nor a service account.
var ErrNoCluster = errors.New("no cluster is set up")

func noCluster(cause error) error {
	if !clientcmd.IsEmptyConfig(cause) {
		return usererror.WithHint(fmt.Errorf("cannot use the kubeconfig: %w", cause), "mend it, or correct KUBECONFIG")
	}
	return &usererror.Error{
		Cause: "this process has no login to Kubernetes",
		Hint:  "run it in a pod with a service account, as the Helm chart does with the transfer agent",
		Err:   ErrNoCluster,
	}
}

// explain names the operation that failed, with the hint that fits the cause. It returns nil for nil.
func (e *Engine) explain(operation string, err error) error {
	if err == nil {
		return nil
	}
	failure := &usererror.Error{Operation: operation, Cause: err.Error(), Err: err}
	switch {
	case errors.As(err, new(*url.Error)):
		failure.Hint = "see that this process can reach " + e.cluster.Host
	case apierrors.IsUnauthorized(err):
		failure.Hint = "renew the login to Kubernetes"
	case apierrors.IsNotFound(err):
		failure.Hint = "create it, or correct snapshots.kubernetes"
	case isOverQuota(err):
		failure.Hint = "terminate another snapshot, raise the quota, or lower snapshots.memory"
	case lacksRight(err):
		failure.Hint = "grant that right; `helm test` or `coldgraph doctor` lists all that are missing"
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		failure.Hint = "give the pod what the cluster asks for in " + config.PodTemplateKey
	}
	return failure
}

// isTransient reports whether the same call may succeed later, as when an API server restarts or a webhook is down.
func isTransient(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return err != nil
	}
	isServerFault := status.Status().Code >= http.StatusInternalServerError
	return isServerFault || apierrors.IsTooManyRequests(err) || apierrors.IsConflict(err)
}

// isOverQuota and lacksRight are the only places that read the text of the API server's errors. It has one code for a
// full quota, a missing right and a pod that a policy refuses.
func isOverQuota(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota")
}

func lacksRight(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), " in API group ")
}
