package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
)

const (
	maxFindKeys  = 8
	maxFindLimit = 10_000
	shownRunes   = 200 // of one value
)

func (a *app) findCommand() *cobra.Command {
	var keys []string
	search := audit.Search{Meter: &progress.Meter{}}
	command := &cobra.Command{
		Use:   "find --label LABEL --key NAME=VALUE",
		Short: "Show what became of one node: its versions, its relationships, and the run that deleted it",
		Long: "Finds a node in the archive. A value matches text, a number, a boolean, a date or a datetime that is written so.\n" +
			"A key from archive.keys or a uniqueness constraint is found at once; any other property by reading the whole label.\n\n" +
			"Exits 1 if there is no such node.",
		Example: "  coldgraph find --label Order --key orderID=10248\n  coldgraph find --label Invoice --key year=2020 --key number=17",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.runFind(command.Context(), search, keys) },
	}
	command.Flags().StringVar(&search.Label, "label", "", "a `label` of the node")
	command.Flags().StringArrayVar(&keys, "key", nil, "a property of the node, as `NAME=VALUE`; repeatable")
	command.Flags().IntVar(&search.Limit, "limit", 20, "show at most this `number` of nodes, and of each one's versions and relationships")
	command.Flags().BoolVar(&search.Scan, "scan", false, "read the whole label, even for a key")
	_ = command.MarkFlagRequired("label")
	_ = command.MarkFlagRequired("key")
	return command
}

func parseKeys(keys []string) (map[string]string, error) {
	if len(keys) > maxFindKeys {
		return nil, usagef("--key: give at most %d", maxFindKeys)
	}
	values := map[string]string{}
	for _, key := range keys {
		name, value, hasValue := strings.Cut(key, "=")
		if !hasValue || name == "" {
			return nil, usagef("--key: %.60q is not NAME=VALUE; write it as in orderID=10248", key)
		}
		if _, twice := values[name]; twice {
			return nil, usagef("--key: %.60q is given twice; look for one node at a time", name)
		}
		values[name] = value
	}
	return values, nil
}

func (a *app) runFind(ctx context.Context, search audit.Search, keys []string) (err error) {
	if search.Values, err = parseKeys(keys); err != nil {
		return err
	}
	if search.Limit < 1 || search.Limit > maxFindLimit {
		return usagef("--limit: choose a number from 1 to %d", maxFindLimit)
	}
	settings, archive, err := a.openArchive(ctx)
	if err != nil {
		return err
	}
	defer archive.Close()
	search.Keys = settings.Archive.Keys
	stop := a.watch(search.Meter.Read)
	found, err := audit.Find(ctx, archive, search)
	stop()
	if err != nil {
		return err
	}
	if found.Total == 0 {
		err = explainNotFound(ctx, archive, search.Label, keys)
	}
	return cmp.Or(err, a.result(found, func(w io.Writer) { describeFound(w, found, settings.Zone()) }))
}

func explainNotFound(ctx context.Context, archive *elastic.Archive, label string, keys []string) error {
	labelled, err := archive.Count(ctx, format.DueNode, elastic.Terms(elastic.Labels, label))
	if err != nil {
		return err
	}
	if labelled > 0 {
		return fmt.Errorf("no %.60s node with %.200s is in the archive; check the spelling and the case, or look in the source", label, strings.Join(keys, " and "))
	}
	indices, err := archive.Indices(ctx)
	var labels []string
	for _, index := range indices {
		if index.Shelf.Kind == format.DueNode {
			labels = append(labels, index.Shelf.Name)
		}
	}
	mend := "`coldgraph status` lists what it holds"
	if near, found := config.Nearest(label, labels); found {
		mend = fmt.Sprintf("did you mean %.60q?", near)
	}
	return cmp.Or(err, fmt.Errorf("no node in the archive %s has the label %.60q; %s", archive.Names, label, mend))
}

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
