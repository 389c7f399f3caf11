package docker

import (
	"fmt"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// Every container and volume has these labels, which hold the archive's prefix and the fields of a snapshot.Container.
const (
	prefixLabel    = "coldgraph.archive"
	snapshotLabel  = "coldgraph.snapshot"
	buildLabel     = "coldgraph.build"
	archiveIDLabel = "coldgraph.owner"
	portsLabel     = "coldgraph.ports"
)

// portsFormat is the form of portsLabel: the HTTP port, then the Bolt port.
const portsFormat = "%d,%d"

func (e *Engine) labelsFor(c snapshot.Container) map[string]string {
	return map[string]string{
		prefixLabel:    e.prefix,
		snapshotLabel:  c.Snapshot,
		buildLabel:     c.Build,
		archiveIDLabel: c.ArchiveID,
		portsLabel:     fmt.Sprintf(portsFormat, c.Ports.HTTP, c.Ports.Bolt),
	}
}

// containerFrom reads back what labelsFor wrote. A missing label leaves its field zero.
func containerFrom(summary container.Summary) snapshot.Container {
	c := snapshot.Container{
		Snapshot:  summary.Labels[snapshotLabel],
		Build:     summary.Labels[buildLabel],
		ArchiveID: summary.Labels[archiveIDLabel],
		ID:        summary.ID,
		Stopped:   summary.State == container.StateExited || summary.State == container.StateDead,
	}
	_, _ = fmt.Sscanf(summary.Labels[portsLabel], portsFormat, &c.Ports.HTTP, &c.Ports.Bolt)
	return c
}

// snapshotFilter selects the containers or volumes of the snapshots with this archive's prefix.
func (e *Engine) snapshotFilter() filters.Args {
	return filters.NewArgs(
		filters.Arg("label", prefixLabel+"="+e.prefix),
		filters.Arg("label", snapshotLabel),
	)
}
