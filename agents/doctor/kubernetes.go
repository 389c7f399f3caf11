package doctor

import (
	"context"
	"errors"
	"strings"

	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/internal/words"
	"github.com/coldgraph/coldgraph/transfer/kubernetes"
)

func (e *examiner) kubernetesArea() area {
	return area{
		name:  "Kubernetes",
		needs: []string{"snapshots"},
		checks: []check{
			{name: "cluster", run: e.checkKubernetes},
			{name: "rights", run: ifConnected(e.kubernetes, errNoKubernetes, checkRights)},
			{name: "pod", run: ifConnected(e.kubernetes, errNoKubernetes, e.checkPod)},
			{name: "quota", run: ifConnected(e.kubernetes, errNoKubernetes, e.checkQuota)},
			{name: "removals", run: ifConnected(e.kubernetes, errNoKubernetes, checkRemovals)},
		},
	}
}

func (e *examiner) checkKubernetes(context.Context) findings {
	engine, err := e.kubernetes()
	switch {
	case errors.Is(err, kubernetes.ErrNoCluster): // The archival agent and the page need none.
		return foundError(Warning, usererror.Wrap("snapshots are not built here", err))
	case err != nil:
		return foundError(Fault, err)
	default:
		return ok("%s at %s", engine.version, engine.Address())
	}
}

func checkRights(ctx context.Context, engine kubernetesEngine) findings {
	missing, err := engine.MissingRights(ctx)
	if err != nil {
		return unchecked(err)
	}
	if len(missing) == 0 {
		return ok("this login has all %d", len(engine.Rights()))
	}
	var names []string
	for _, right := range missing {
		names = append(names, right.String())
	}
	return fault("this login may not %s", strings.Join(names, ", ")).
		withHint("grant that by a Role in the snapshots' namespace, as the Helm chart does")
}

func (e *examiner) checkPod(context.Context, kubernetesEngine) findings {
	if _, err := e.trialPod(); err != nil {
		return foundError(Fault, err)
	}
	return ok("the namespace admits one with %s and %s", e.config.Snapshots.Image, e.config.Snapshots.Memory)
}

// checkQuota checks that the namespace's quotas have room for snapshots.max_active.
func (e *examiner) checkQuota(ctx context.Context, engine kubernetesEngine) findings {
	trial, err := e.trialPod()
	if err != nil {
		return unchecked(errors.New("no pod is admitted"))
	}
	room, err := engine.Room(ctx, trial)
	if err != nil {
		return unchecked(err)
	}
	if room == nil {
		return ok("none limits the snapshots")
	}
	running, err := engine.Containers(ctx)
	if err != nil {
		return unchecked(err)
	}
	fit := len(running) + room.Pods
	wanted := e.config.Snapshots.MaxActive
	const detail = "%s in %s has room for %d of the %d in snapshots.max_active, and %d run"
	if fit >= wanted {
		return ok(detail, room.Resource, room.Quota, fit, wanted, len(running))
	}
	return found(faultOrWarning(fit == 0), detail, room.Resource, room.Quota, fit, wanted, len(running)).
		withHint("raise the quota, or lower snapshots.memory or snapshots.max_active")
}

// checkRemovals finds the pods that hold on to data which may have been erased, or whose time is up.
func checkRemovals(ctx context.Context, engine kubernetesEngine) findings {
	pods, err := engine.Containers(ctx)
	if err != nil {
		return unchecked(err)
	}
	var lingering []string
	for _, pod := range pods {
		if pod.Removing {
			lingering = append(lingering, pod.ID)
		}
	}
	if len(lingering) == 0 {
		return ok("no deleted pod is still there")
	}
	return warning("deleted, but still there with its data: %s", words.ShortList(lingering)).
		withHint("if that lasts, its node has failed; bring the node back, or wipe and delete it")
}
