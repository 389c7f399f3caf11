package cli

import (
	"io"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/transfer"
)

func (d snapshotDesk) printSnapshot(s transfer.Snapshot) error {
	return d.result(s, func(w io.Writer) {
		render.Snapshot(w, s, d.Zone)
		if s.Phase == transfer.WaitingForAgent && d.agent != nil {
			render.Line(w, "`coldgraph serve` builds it, or else `coldgraph snapshot rebuild %s`.", s.Name)
		}
	})
}

func (d snapshotDesk) printSnapshots(snapshots []transfer.Snapshot) error {
	return d.result(snapshots, func(w io.Writer) { render.SnapshotList(w, snapshots, d.Zone) })
}
