package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/internal/words"
	"github.com/coldgraph/coldgraph/transfer/snapshot/launch"
)

func (e *examiner) dockerArea() area {
	return area{
		name:  "Docker",
		needs: []string{"snapshots"},
		checks: []check{
			{name: "engine", run: e.checkEngine},
			{name: "image", run: ifConnected(e.docker, errNoDocker, e.checkImage)},
			{name: "ports", run: ifConnected(e.docker, errNoDocker, checkPorts)},
		},
	}
}

func (e *examiner) checkEngine(context.Context) findings {
	engine, err := e.docker()
	configured := cmp.Or(e.config.Snapshots.DockerHost, os.Getenv("DOCKER_HOST"), os.Getenv("DOCKER_CONTEXT")) != ""
	var all findings
	switch {
	case err == nil:
		all = ok("%s at %s", engine.version, engine.Address())
	case configured:
		all = foundError(Fault, err)
	default: // A host that only archives needs no Docker.
		all = foundError(Warning, usererror.Wrap("snapshots are off here", err))
	}
	if engine.Engine != nil && engine.Unencrypted() {
		all = append(all, plainTCPWarning(engine.Address())...)
	}
	return all
}

func plainTCPWarning(address string) findings {
	const risk = "all who reach that port control the host, and passwords cross the network as they are"
	return warning("%s is plain TCP, so %s", address, risk).
		withHint("use the local socket, ssh://, or TLS with DOCKER_TLS_VERIFY=1 or a context that has certificates")
}

func (e *examiner) checkImage(ctx context.Context, engine dockerEngine) findings {
	image := e.config.Snapshots.Image
	present, err := engine.CheckImage(ctx)
	switch {
	case errors.Is(err, launch.ErrNotCommunity):
		return foundError(Fault, err)
	case err != nil:
		return unchecked(err)
	case !present:
		return warning("%s is not on the Docker host, so the first snapshot must pull it", image).
			withHint("run `docker pull %s` there, or correct snapshots.image", image)
	default:
		return ok("%s is present", image)
	}
}

// checkPorts checks that nothing but snapshots uses the pairs of ports in snapshots.ports.
func checkPorts(ctx context.Context, engine dockerEngine) findings {
	if err := engine.CheckReach(); err != nil {
		return foundError(Fault, err)
	}
	pairs, err := engine.Ports(ctx)
	if err != nil {
		return unchecked(err)
	}
	if len(pairs) == 0 {
		return ok("none are published")
	}
	var blocked []string
	usedBySnapshots := 0
	for _, pair := range pairs {
		if pair.Other != "" {
			blocked = append(blocked, fmt.Sprintf("%d+%d by %s", pair.HTTP, pair.Bolt, pair.Other))
		} else if pair.Snapshot != "" {
			usedBySnapshots++
		}
	}
	if len(blocked) > 0 {
		status := faultOrWarning(len(blocked) == len(pairs))
		return found(status, "%d of %d pairs are held (%s)", len(blocked), len(pairs), words.ShortList(blocked)).
			withHint("set snapshots.ports to free ones")
	}
	free := len(pairs) - usedBySnapshots
	return ok("%d of %d pairs are free, and snapshots hold %d", free, len(pairs), usedBySnapshots)
}
