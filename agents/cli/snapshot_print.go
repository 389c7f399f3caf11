package cli

import (
	"io"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func (d snapshotDesk) printSnapshot(s snapshot.Snapshot) error {
	return d.result(s, func(w io.Writer) {
		render.Snapshot(w, s, d.Zone)
		if s.Phase == snapshot.WaitingForAgent && d.agent != nil {
			render.Line(w, "`coldgraph serve` builds it, or else `coldgraph snapshot rebuild %s`.", s.Name)
		}
	})
}

func (d snapshotDesk) printSnapshots(snapshots []snapshot.Snapshot) error {
	return d.result(snapshots, func(w io.Writer) { render.SnapshotList(w, snapshots, d.Zone) })
}
