package render

import (
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/legalhold"
	"github.com/coldgraph/coldgraph/archival/lifecycle"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/words"
)

// Removal writes what an erasure or an expiry has done, or would do.
func Removal(w io.Writer, record *lifecycle.Record, zone *time.Location) {
	if record.Documents == 0 {
		Line(w, "There is nothing to remove %s.", record.Scope(zone))
		spared(w, record.Spared)
		return
	}
	removalHeading(w, record, zone)
	var table Table
	table.AddRow("", "Count")
	for _, label := range sortedKeys(record.Labels) {
		table.AddRow(label, record.Labels[label])
	}
	for _, relationshipType := range sortedKeys(record.Types) {
		table.AddRow("-["+relationshipType+"]->", record.Types[relationshipType])
	}
	table.Print(w)
	if record.Kind == lifecycle.Expiry {
		Line(w, "\nThese include the context that only loses its old versions.")
	}
	spared(w, record.Spared)
	if record.InSource > 0 {
		Line(w, "\nThe source still has %s of them.", record.InSource)
	}
	if len(record.InSourceNodes) > 0 {
		ids, _ := json.Marshal(record.InSourceNodes) // Numbers cannot fail.
		Line(w, "This finds up to 20 of those nodes in the source: MATCH (n) WHERE id(n) IN %s RETURN n", string(ids))
	}
	if !record.Finished.IsZero() {
		removalOutcome(w, record, zone)
	}
}

func removalHeading(w io.Writer, record *lifecycle.Record, zone *time.Location) {
	verb := "Removed"
	switch {
	case record.ID == 0:
		verb = "Would remove"
	case record.Finished.IsZero():
		verb = "Began to remove"
	}
	what := record.Entities().String()
	if record.IsRedaction() {
		what = strings.Join(record.Redacted, ", ") + " from " + record.Entities().Brief()
	}
	Line(w, "%s %s %s, in %s.\n", verb, what, record.Scope(zone), words.Counted(record.Documents, "version"))
}

func spared(w io.Writer, spared lifecycle.Spared) {
	if len(spared.Held) > 0 || spared.HeldRelationships+spared.Linked > 0 {
		BlankLine(w)
	}
	for _, name := range sortedKeys(spared.Held) {
		Line(w, "Spared under the legal hold %s: %s.", name, words.Counted(spared.Held[name], "node"))
	}
	if spared.HeldRelationships > 0 {
		Line(w, "Spared under a legal hold: %s more.", words.Counted(spared.HeldRelationships, "relationship"))
	}
	if spared.Linked > 0 {
		Line(w, "Spared as the end of a relationship that stays: %s.", words.Counted(spared.Linked, "node"))
	}
}

func removalOutcome(w io.Writer, record *lifecycle.Record, zone *time.Location) {
	Line(w, "\nRecorded as the %s %s, by %s. Elasticsearch has dropped the documents from its disk.",
		record.Kind, record.ID, record.By)
	if record.Reason != "" {
		Line(w, "Reason: %s", record.Reason)
	}
	if len(record.Snapshots) > 0 {
		Line(w, "Snapshots that are built anew: %s.", strings.Join(record.Snapshots, ", "))
	}
	if record.BackupsGoneBy.IsZero() {
		Line(w, "coldgraph keeps no backup that has the data. Any that you made yourself still has it.")
	} else {
		Line(w, "The last backup that has the data is deleted by the first run after %s.",
			when.Describe(record.BackupsGoneBy, zone))
	}
}

// RemovalList writes a row for each erasure and expiry.
func RemovalList(w io.Writer, records []lifecycle.Record, zone *time.Location) {
	if len(records) == 0 {
		return
	}
	Line(w, "\nThe last erasures and expiries. `coldgraph status --removal ID` shows one's record.\n")
	var table Table
	table.AddRow("ID", "Kind", "State", "Nodes", "Relationships", "By", "Reason")
	for _, record := range records {
		table.AddRow(record.ID, record.Noun(), record.State(), record.Nodes, record.Relationships, record.By,
			record.Why(zone))
	}
	table.Print(w)
}

// LegalHolds writes a row for each hold.
func LegalHolds(w io.Writer, holds legalhold.Holds, zone *time.Location) {
	if len(holds) == 0 {
		Line(w, "No legal hold is in force.")
		return
	}
	var table Table
	table.AddRow("Name", "Covers", "Since", "By", "Reason", "")
	for _, hold := range holds {
		released := ""
		if !hold.Released.IsZero() {
			released = "released " + when.Describe(hold.Released, zone) + " by " + hold.ReleasedBy
		}
		table.AddRow(hold.Name, hold.Describe(zone), when.Describe(hold.Added, zone), hold.By, hold.Reason, released)
	}
	table.Print(w)
}
