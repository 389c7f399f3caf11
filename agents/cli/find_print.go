package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config/when"
)

func describeFound(w io.Writer, found *audit.Found, zone *time.Location) {
	for i, node := range found.Nodes {
		name := "The node"
		if found.Total > 1 {
			name = fmt.Sprintf("Node %d of %s", i+1, cell(found.Total))
		}
		if i > 0 {
			say(w, "")
		}
		say(w, "%s %s.", name, fate(node))
		describeVersions(w, node, zone)
		describeLinks(w, node, zone)
	}
	if hidden := found.Total - int64(len(found.Nodes)); hidden > 0 {
		say(w, "\nNot shown: %s. Add a --key, or raise --limit.", counted(hidden, "node"))
	}
}

func fate(node *audit.History) string {
	switch {
	case node.DeletedBy != 0:
		return fmt.Sprintf("was deleted from the source by run %s", node.DeletedBy)
	case node.RestoredBy != 0:
		return fmt.Sprintf("was restored to the source by run %s", node.RestoredBy)
	}
	return "is in the archive, and no run has deleted it from the source"
}

func describeVersions(w io.Writer, node *audit.History, zone *time.Location) {
	for i, version := range node.Versions {
		how := fmt.Sprintf("copied by run %s from Neo4j id %d", version.Run, version.ID)
		switch version.RunKind {
		case audit.Restoring:
			how = fmt.Sprintf("restored by run %s as Neo4j id %d", version.Run, version.ID)
		case audit.Importing:
			how = fmt.Sprintf("imported by run %s", version.Run)
		}
		if version.Context {
			how += ", as context"
		}
		number := node.VersionCount - int64(len(node.Versions)-1-i)
		say(w, "\nVersion %s of %s, %s%s", number, node.VersionCount, how, remarks(version.DeletedBy, version.Damaged))
		say(w, "  %s%s", labelPattern(version.Labels), dated(version.Time, zone))
		for _, property := range version.Properties {
			say(w, "  %s", showProperty(property))
		}
	}
}

func describeLinks(w io.Writer, node *audit.History, zone *time.Location) {
	shown := ""
	if node.RelationshipCount > int64(len(node.Relationships)) {
		shown = fmt.Sprintf(", of which --limit shows %d", len(node.Relationships))
	}
	say(w, "\n%s in the archive%s", counted(node.RelationshipCount, "relationship"), shown)
	for _, link := range node.Relationships {
		arrow, far := "<-[:%s%s]-", "(missing; run `coldgraph verify`)"
		if link.Outgoing {
			arrow = "-[:%s%s]->"
		}
		if end := link.FarEnd; end != nil {
			identifying := slices.DeleteFunc(slices.Clone(end.Properties), func(p format.Property) bool {
				return end.Key != nil && !slices.Contains(end.Key, p.Key)
			})
			far = "(" + strings.TrimSpace(labelPattern(end.Labels)+propertyMap(identifying)) + ")" + dated(end.Time, zone)
		}
		say(w, "  %s %s%s", fmt.Sprintf(arrow, link.Type, propertyMap(link.Properties)), far, remarks(link.DeletedBy, link.Damaged))
	}
}

func remarks(deletedBy format.RunID, damaged bool) (text string) {
	if deletedBy != 0 {
		text = fmt.Sprintf("; deleted by run %s", deletedBy)
	}
	if damaged {
		text += "; DAMAGED, run `coldgraph verify`"
	}
	return text
}

func dated(at time.Time, zone *time.Location) string {
	if at.IsZero() {
		return ""
	}
	return ", dated " + when.Describe(at, zone)
}

func labelPattern(labels []string) string { return strings.Join(append([]string{""}, labels...), ":") }

// propertyMap shows the first few properties.
func propertyMap(properties format.Properties) string {
	if len(properties) == 0 {
		return ""
	}
	var shown []string
	for _, property := range properties[:min(len(properties), 3)] {
		shown = append(shown, showProperty(property))
	}
	return " {" + firstOf(shown, len(properties)) + "}"
}

func showProperty(property format.Property) string {
	stored, _ := format.AppendValue(nil, property.Value)
	shown := fmt.Sprintf("%.*s", shownRunes, stored)
	if len(shown) < len(stored) {
		shown += "… (--json has it whole)"
	}
	return property.Key + ": " + shown
}
