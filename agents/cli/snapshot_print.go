package cli

import (
	"io"
	"strings"

	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/transfer"
)

func (d snapshotDesk) printSnapshot(s transfer.Snapshot) error {
	return d.result(s, func(w io.Writer) {
		say(w, "%s is %s", s.Name, snapshotState(s))
		var rows [][]any
		add := func(heading, value string) {
			if value != "" {
				rows = append(rows, []any{"  " + heading, value})
			}
		}
		add("Range", s.Range(d.Zone))
		add("Labels", strings.Join(s.Labels, ", "))
		add("Types", strings.Join(s.Types, ", "))
		if s.Status == transfer.Active {
			add("Holds", counted(s.Nodes, "node")+", "+counted(s.ContextNodes, "context node")+" and "+counted(s.Relationships, "relationship"))
			if s.RelationshipsLeftOut > 0 {
				add("Left out", counted(s.RelationshipsLeftOut, "link")+" to nodes outside the range, which --neighbors brings along")
			}
			add("Browser", s.URL)
			add("Bolt", s.BoltURL)
			add("User", s.User)
			add("Password", s.Password)
		}
		add("Expires", d.snapshotExpiry(s))
		add("Error", s.Error)
		for _, warning := range s.Warnings {
			add("Warning", warning)
		}
		table(w, rows)
		if s.Phase == transfer.WaitingForAgent && d.agent != nil {
			say(w, "`coldgraph serve` builds it, or else `coldgraph snapshot rebuild %s`.", s.Name)
		}
	})
}

func (d snapshotDesk) printSnapshots(snapshots []transfer.Snapshot) error {
	return d.result(snapshots, func(w io.Writer) {
		if len(snapshots) == 0 {
			say(w, "There are no snapshots. `coldgraph snapshot create NAME --from DATE --to DATE` builds one.")
			return
		}
		rows := [][]any{{"Name", "Status", "Range", "Nodes", "Relationships", "Expires", "Bolt"}}
		for _, s := range snapshots {
			rows = append(rows, []any{s.Name, snapshotState(s), s.Range(d.Zone), s.Nodes, s.Relationships, d.snapshotExpiry(s), s.BoltURL})
		}
		table(w, rows)
	})
}

func snapshotState(s transfer.Snapshot) string {
	if s.Phase == "" {
		return string(s.Status)
	}
	return string(s.Status) + " (" + s.Phase + ")"
}

func (d snapshotDesk) snapshotExpiry(s transfer.Snapshot) string {
	if s.Expires == nil || s.Status.Ended() {
		return ""
	}
	return when.Describe(*s.Expires, d.Zone)
}
