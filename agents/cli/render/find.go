package render

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/find"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/words"
)

const (
	// maxValueRunes is how much of one property value is shown.
	maxValueRunes = 200
	// maxPatternProperties is how many properties are shown for a relationship or a neighbour.
	maxPatternProperties = 3
)

// FoundNodes writes what became of each node that was found, with its versions and relationships.
func FoundNodes(w io.Writer, found *find.Result, zone *time.Location) {
	for i, node := range found.Nodes {
		if i > 0 {
			BlankLine(w)
		}
		if found.Total > 1 {
			Line(w, "Node %s of %s %s.", i+1, found.Total, whereabouts(node))
		} else {
			Line(w, "The node %s.", whereabouts(node))
		}
		nodeVersions(w, node, zone)
		nodeRelationships(w, node, zone)
	}
	if notShown := found.Total - int64(len(found.Nodes)); notShown > 0 {
		Line(w, "\nNot shown: %s. Add a --key, or raise --limit.", words.Counted(notShown, "node"))
	}
}

// whereabouts completes the sentence "The node ...".
func whereabouts(node *find.History) string {
	switch {
	case node.DeletedBy != 0:
		return fmt.Sprintf("was deleted from the source by run %s", node.DeletedBy)
	case node.Disappearance != nil:
		return describeDisappearance(node.Disappearance)
	case node.RestoredBy != 0:
		return fmt.Sprintf("was restored to the source by run %s", node.RestoredBy)
	default:
		return "is in the archive, and no run has deleted it from the source"
	}
}

// describeDisappearance completes the same sentence.
func describeDisappearance(gone *find.Disappearance) string {
	text := fmt.Sprintf("was deleted by the application between run %s and run %s",
		gone.LastSeenBy, gone.MissedBy)
	if gone.LastSeenBy == gone.MissedBy {
		text = fmt.Sprintf("was deleted by the application during run %s", gone.MissedBy)
	}
	switch gone.Cause {
	case format.Replaced:
		return text + ", or edited so much that it is now archived as another node"
	case format.Withdrawn:
		return text + ", and is in no range, since its owner lived on"
	default:
		return text
	}
}

func nodeVersions(w io.Writer, node *find.History, zone *time.Location) {
	// Where there are more versions than the limit, the oldest are left out.
	leftOut := node.VersionCount - int64(len(node.Versions))
	for i, version := range node.Versions {
		var origin string
		switch version.RunKind {
		case find.Restoring:
			origin = fmt.Sprintf("restored by run %s as Neo4j id %d", version.Run, version.ID)
		case find.Importing:
			origin = fmt.Sprintf("imported by run %s", version.Run)
		default:
			origin = fmt.Sprintf("copied by run %s from Neo4j id %d", version.Run, version.ID)
		}
		if version.Context {
			origin += ", as context"
		}
		number := leftOut + int64(i) + 1
		remarks := remarksSuffix(version.DeletedBy, version.Damaged)
		Line(w, "\nVersion %s of %s, %s%s", number, node.VersionCount, origin, remarks)
		Line(w, "  %s%s", labelPattern(version.Labels), dateSuffix(version.Time, zone))
		for _, property := range version.Properties {
			Line(w, "  %s", propertyText(property))
		}
	}
}

// nodeRelationships writes each relationship like a Cypher pattern that begins at the node.
func nodeRelationships(w io.Writer, node *find.History, zone *time.Location) {
	total := words.Counted(node.RelationshipCount, "relationship")
	if shown := len(node.Relationships); int64(shown) < node.RelationshipCount {
		Line(w, "\n%s in the archive, of which --limit shows %s", total, shown)
	} else {
		Line(w, "\n%s in the archive", total)
	}
	for _, relationship := range node.Relationships {
		arrow := "-[:" + relationship.Type + propertyMap(relationship.Properties) + "]-"
		if relationship.Outgoing {
			arrow += ">"
		} else {
			arrow = "<" + arrow
		}
		remarks := remarksSuffix(relationship.DeletedBy, relationship.Damaged)
		if relationship.MissedBy != 0 {
			remarks = fmt.Sprintf("; deleted by the application before run %s%s", relationship.MissedBy, remarks)
		}
		Line(w, "  %s %s%s", arrow, neighbourPattern(relationship.Neighbour, zone), remarks)
	}
}

// neighbourPattern shows a neighbour by its key or, if it has none, by its first properties.
func neighbourPattern(neighbour *find.Neighbour, zone *time.Location) string {
	if neighbour == nil {
		return "(missing; run `coldgraph verify`)"
	}
	var identifying format.Properties
	for _, property := range neighbour.Properties {
		if neighbour.Key == nil || slices.Contains(neighbour.Key, property.Key) {
			identifying = append(identifying, property)
		}
	}
	pattern := strings.TrimSpace(labelPattern(neighbour.Labels) + propertyMap(identifying))
	return "(" + pattern + ")" + dateSuffix(neighbour.Time, zone)
}

func remarksSuffix(deletedBy format.RunID, damaged bool) string {
	var remarks string
	if deletedBy != 0 {
		remarks += fmt.Sprintf("; deleted by run %s", deletedBy)
	}
	if damaged {
		remarks += "; DAMAGED, run `coldgraph verify`"
	}
	return remarks
}

func dateSuffix(at time.Time, zone *time.Location) string {
	if at.IsZero() {
		return ""
	}
	return ", dated " + when.Describe(at, zone)
}

// labelPattern gives ":Order:Paid".
func labelPattern(labels []string) string {
	if len(labels) == 0 {
		return ""
	}
	return ":" + strings.Join(labels, ":")
}

// propertyMap gives " {a: 1, b: 2}" for the first few properties.
func propertyMap(properties format.Properties) string {
	if len(properties) == 0 {
		return ""
	}
	var shown []string
	for _, property := range properties[:min(len(properties), maxPatternProperties)] {
		shown = append(shown, propertyText(property))
	}
	return " {" + partialList(shown, len(properties)) + "}"
}

// propertyText gives "name: value", with the value as the archive stores it.
func propertyText(property format.Property) string {
	stored, _ := format.AppendValue(nil, property.Value) // It was read from the archive, so it can be encoded.
	shown := fmt.Sprintf("%.*s", maxValueRunes, stored)
	if len(shown) < len(stored) {
		shown += "… (--json has it whole)"
	}
	return property.Key + ": " + shown
}
