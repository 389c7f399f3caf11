package render

import (
	"io"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// Snapshot writes the details of one snapshot. Those of an active one include its password.
func Snapshot(w io.Writer, snap snapshot.Snapshot, zone *time.Location) {
	Line(w, "%s is %s", snap.Name, snapshotStatus(snap))
	if snap.Existed {
		Line(w, "It existed already, with this selection.")
	}
	if snap.StillRuns {
		Line(w, "Its container still runs, until the transfer agent removes it. The gateway refuses it.")
	}
	var details Table
	add := func(title, value string) {
		if value != "" {
			details.AddRow("  "+title, value)
		}
	}
	add("Range", snap.Range(zone))
	add("Labels", strings.Join(snap.Labels, ", "))
	add("Types", strings.Join(snap.Types, ", "))
	if snap.Context == rangeread.Linked {
		add("Context", "only the nodes that the range touches")
	}
	if snap.Status == snapshot.Active {
		add("Holds", graphSize(snap.Nodes, snap.ContextNodes, snap.Relationships))
		if snap.RelationshipsLeftOut > 0 {
			add("Left out", leftOut(snap.RelationshipsLeftOut, snap.LeftOutByType)+"; --neighbors includes them")
		}
		add("Browser", snap.URL)
		add("Bolt", snap.BoltURL)
		if snap.HasPorts {
			add("User", snap.User)
			add("Password", snap.Password)
			add("Gateway", snap.GatewayURL)
		} else {
			add("Login", "your own, which the snapshot's row on the web page offers")
		}
	}
	add("Held up", snap.HeldUpBy())
	add("Owner", snap.Owner)
	add("Expires", snapshotExpiry(snap, zone))
	add("Ended", snapshotEnd(snap, zone))
	add("Error", snap.Error)
	for _, warning := range snap.Warnings {
		add("Warning", warning)
	}
	details.Print(w)
}

// SnapshotList writes a row for each snapshot, without passwords.
func SnapshotList(w io.Writer, snapshots []snapshot.Snapshot, zone *time.Location) {
	if len(snapshots) == 0 {
		Line(w, "There are no snapshots. `coldgraph snapshot create NAME --from DATE --to DATE` builds one.")
		return
	}
	var table Table
	table.AddRow("Name", "Status", "Range", "Nodes", "Relationships", "Expires", "Owner", "Bolt")
	for _, snap := range snapshots {
		table.AddRow(snap.Name, snapshotStatus(snap), snap.Range(zone), snap.Nodes, snap.Relationships,
			snapshotExpiry(snap, zone), snap.Owner, snap.BoltURL)
	}
	table.Print(w)
}

func snapshotStatus(snap snapshot.Snapshot) string {
	detail := snap.Phase
	switch {
	case snap.StillRuns:
		detail = "still runs"
	case snap.EndReason == snapshot.EndExpired:
		detail = "expired"
	case detail == "":
		return string(snap.Status)
	}
	return string(snap.Status) + " (" + detail + ")"
}

func snapshotEnd(snap snapshot.Snapshot, zone *time.Location) string {
	if snap.Ended == nil {
		return ""
	}
	ended := when.Describe(*snap.Ended, zone)
	if snap.EndedBy != "" {
		ended += ", by " + snap.EndedBy
	}
	return ended
}

func snapshotExpiry(snap snapshot.Snapshot, zone *time.Location) string {
	if snap.Expires == nil || snap.Status.Ended() {
		return ""
	}
	return when.Describe(*snap.Expires, zone)
}
