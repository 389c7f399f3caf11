package setup

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/coldgraph/coldgraph/archival/probe"
	"github.com/coldgraph/coldgraph/internal/words"
)

// maxTimesShown is how many of a group's time properties the comments of its rule name.
const maxTimesShown = 10

// rules writes archive.rules: first the rules that are switched on, then the doubtful ones as comments, and then why
// the other labels have none.
func (d *draft) rules(survey *probe.Survey) {
	d.blankLine()
	d.comment(sectionIndent, "The first rule that matches gives a node its time. "+
		"All else stays, and is copied as context if old data leads to it.")
	d.line("  rules:")
	for _, proposal := range []probe.Proposal{probe.Archive, probe.Doubtful} {
		for _, label := range withProposal(survey.Labels, proposal) {
			d.labelRule(label, survey.Insights)
		}
		for _, relationshipType := range withProposal(survey.Types, proposal) {
			d.rule(relationshipType, "- type: "+yamlText(relationshipType.Name))
		}
	}
	for _, label := range withProposal(survey.Labels, probe.Calendar, probe.Timeless) {
		d.comment(itemIndent, "%s", whyNoRule(label))
	}
	unseen := withProposal(slices.Concat(survey.Labels, survey.Types), probe.NotSampled)
	if len(unseen) > 0 {
		d.comment(itemIndent, "Not looked at, for lack of time: %s and types, such as %s.",
			words.Counted(int64(len(unseen)), "label"), unseen[0].Name)
	}
}

func whyNoRule(group *probe.Group) string {
	return "No rule for " + group.Name + ": " + group.Reason + "."
}

// withProposal returns the labels or types for which the survey makes one of these proposals.
func withProposal(groups []*probe.Group, proposals ...probe.Proposal) []*probe.Group {
	var matching []*probe.Group
	for _, group := range groups {
		if slices.Contains(proposals, group.Proposal) {
			matching = append(matching, group)
		}
	}
	return matching
}

func (d *draft) labelRule(label *probe.Group, isInsightsData bool) {
	if isInsightsData && label.Name == probe.InsightsLabel {
		d.comment(itemIndent, "Insights data. One rule takes the nodes of every tool, whatever other labels they have.")
		d.rule(label, `- label: "*"`, "  with_labels: [DATA]", "  with_properties: [toolName]")
		return
	}
	d.rule(label, "- label: "+yamlText(label.Name))
}

// rule writes the rule for a label or a type. The selector is its first lines, which say what it matches.
func (d *draft) rule(group *probe.Group, selector ...string) {
	prefix := itemIndent
	if group.Proposal == probe.Doubtful {
		d.comment(itemIndent, "%s", whyNoRule(group))
		prefix += "# "
	}
	d.explainTimes(group)
	for _, line := range slices.Concat(selector, timeSettings(group.Times[0])) {
		d.line(prefix + line)
	}
	if len(group.WithProperties) > 0 {
		d.commentedLine(prefix+"  with_properties: "+yamlList(group.WithProperties), "without these it is still open")
	}
	if len(group.WithoutLabels) > 0 {
		d.commentedLine(prefix+"  without_labels: "+yamlList(group.WithoutLabels), "with these it is still open")
	}
	if len(group.LastUsed) > 0 {
		d.commentedLine(prefix+"  last_used: "+yamlList(group.LastUsed), "it is due only once these are old too")
	}
	if len(group.Unless) > 0 {
		d.commentedLine(prefix+"  unless: "+yamlMap(group.Unless), "with these values it may still be open")
	}
	d.takeAlong(group.Dependents)
	d.blankLine()
}

// explainTimes writes comments on the property that the rule takes its time from, and on the other candidates.
func (d *draft) explainTimes(group *probe.Group) {
	chosen := group.Times[0]
	checked := humanize.Comma(group.Checked)
	description := describeTime(chosen, d.zone)
	if group.Checked < group.Count {
		description += " in a sample of " + checked
	}
	d.comment(itemIndent, "%s (%s): %s.", group.Name, words.Counted(group.Count, group.Noun()), description)
	if group.TimeReason != "" {
		d.comment(itemIndent, "The rule goes by %s, because %s.", chosen.Property, group.TimeReason)
	}

	if missing := group.Checked - chosen.Readable - chosen.Unreadable; missing > 0 {
		d.comment(itemIndent, "%s of %s lack it, and are never due.", humanize.Comma(missing), checked)
	}
	if chosen.Unreadable > 0 {
		d.comment(itemIndent, "%s of %s have a value that is no time, and are never due.",
			humanize.Comma(chosen.Unreadable), checked)
	}
	for _, other := range group.Times[1:min(len(group.Times), maxTimesShown)] {
		d.comment(itemIndent, "It also has %s.", describeTime(other, d.zone))
	}
	for _, property := range slices.Sorted(maps.Keys(group.Final)) {
		d.comment(itemIndent, "An old one is due if its %s is one of %s. List any that should stay under `unless`.",
			property, yamlList(group.Final[property]))
	}
}

// timeSettings returns the lines of a rule that say how to read its time.
func timeSettings(property probe.TimeProperty) []string {
	lines := []string{"  time: " + yamlText(property.Property)}
	if property.Format != "" {
		lines = append(lines, "  format: "+yamlText(property.Format))
	}
	if property.Unit != "" {
		lines = append(lines, "  unit: "+yamlText(property.Unit))
	}
	if property.Earliest != "" {
		lines = append(lines, "  earliest: "+yamlText(property.Earliest))
	}
	return lines
}

// takeAlong writes the hops to the dependents that were confirmed, and the others as comments.
func (d *draft) takeAlong(all []probe.Dependents) {
	var hops, labels []string
	for _, dependents := range all {
		if dependents.Doubt == "" {
			hops = append(hops, dependents.Hop.String())
			labels = append(labels, dependents.Label)
		}
	}
	sortedSet := func(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }
	if len(hops) > 0 {
		d.commentedLine(itemIndent+"  take_along: "+yamlList(sortedSet(hops)),
			"its "+strings.Join(sortedSet(labels), " and ")+" nodes have no other owner, and go with it")
	}
	for _, dependents := range all {
		if dependents.Doubt != "" && !slices.Contains(labels, dependents.Label) {
			d.commentedLine(itemIndent+"  # take_along: "+yamlList([]string{dependents.Hop.String()}),
				"would delete its "+dependents.Label+" nodes too, but "+dependents.Doubt)
		}
	}
}

// describeTime gives a property's name, the forms in which it is stored, and its span.
func describeTime(property probe.TimeProperty, zone *time.Location) string {
	return property.Property + ", " + strings.Join(property.Forms, " or ") + ", " + timeSpan(property, zone)
}

// timeSpan gives "4 Jul 1996 to 6 May 1998".
func timeSpan(property probe.TimeProperty, zone *time.Location) string {
	const layout = "2 Jan 2006"
	return property.Oldest.In(zone).Format(layout) + " to " + property.Newest.In(zone).Format(layout)
}
