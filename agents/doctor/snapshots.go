package doctor

import (
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/transfer/docker"
)

// An engine is a Docker engine that has answered.
type engine struct {
	*docker.Engine
	version string
}

func (v *visit) dialEngine(ctx context.Context) func() (engine, error) {
	return sync.OnceValues(func() (engine, error) {
		opened, err := docker.Open(v.Config.Snapshots, v.Config.Elasticsearch.Prefix)
		if err != nil {
			return engine{}, err
		}
		context.AfterFunc(ctx, opened.Close)
		version, err := opened.Version(ctx)
		return engine{opened, version}, err
	})
}

func (v *visit) snapshotChecks() []check {
	const area = "Docker"
	needs := []string{"snapshots"}
	return []check{
		{area, "engine", needs, v.checkEngine},
		{area, "image", needs, with(v.engine, errNoEngine, v.checkImage)},
		{area, "ports", needs, with(v.engine, errNoEngine, checkPorts)},
	}
}

func (v *visit) checkEngine(context.Context) (all findings) {
	e, err := v.engine()
	switch {
	case err == nil:
		all = ok("Docker %s at %s", e.version, e.Address())
	case v.Config.Snapshots.DockerHost+os.Getenv("DOCKER_HOST") == "": // a host that only archives needs none
		all = foundError(Warning, usererror.Wrap("snapshots are off here", err))
	default:
		all = foundError(Fault, err)
	}
	if e.Engine != nil && e.Unencrypted() {
		all = append(all, warning("%s is plain TCP, so all who reach that port control the host, and passwords cross the network as they are", e.Address()).
			withHint("use the local socket, or TLS with DOCKER_TLS_VERIFY=1")...)
	}
	return all
}

func (v *visit) checkImage(ctx context.Context, e engine) findings {
	present, err := e.HasImage(ctx)
	switch image := v.Config.Snapshots.Image; {
	case err != nil:
		return unchecked(err)
	case !present:
		return warning("%s is not on the Docker host, so the first snapshot must pull it", image).
			withHint("run `docker pull %s` there, or correct snapshots.image", image)
	default:
		return ok("%s is present", image)
	}
}

func checkPorts(ctx context.Context, e engine) findings {
	if err := e.CheckReach(); err != nil {
		return foundError(Fault, err)
	}
	uses, err := e.Ports(ctx)
	if err != nil {
		return unchecked(err)
	}
	var taken []string
	serving := 0
	for _, use := range uses {
		if use.Other != "" {
			taken = append(taken, fmt.Sprintf("%d+%d by %s", use.HTTP, use.Bolt, use.Other))
		} else if use.Snapshot != "" {
			serving++
		}
	}
	if len(taken) > 0 {
		return found(faultIf(len(taken) == len(uses)), "%d of %d pairs are held (%s)", len(taken), len(uses), few(taken)).
			withHint("set snapshots.ports to free ones")
	}
	return ok("%d of %d pairs are free, and snapshots hold %d", len(uses)-serving, len(uses), serving)
}
