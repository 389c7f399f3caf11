package setup

import (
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
			d.rule(relationshipType, "relationship", "- type: "+yamlText(relationshipType.Name))
		}
	}
	for _, label := range withProposal(survey.Labels, probe.Timeless) {
		d.comment(itemIndent, "%s (%s) has no rule: %s.", label.Name, words.Counted(label.Count, "node"), label.Reason)
	}
	unseen := withProposal(slices.Concat(survey.Labels, survey.Types), probe.NotSampled)
	if len(unseen) > 0 {
		d.comment(itemIndent, "Not looked at, for lack of time: %s and types, such as %s.",
			words.Counted(int64(len(unseen)), "label"), unseen[0].Name)
	}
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
		d.rule(label, "node", `- label: "*"`, "  with_labels: [DATA]", "  with_properties: [toolName]")
		return
	}
	d.rule(label, "node", "- label: "+yamlText(label.Name))
}

// rule writes the rule for a label or a type. The selector is its first lines, which say what it matches, and the noun
// is "node" or "relationship".
func (d *draft) rule(group *probe.Group, noun string, selector ...string) {
	d.explainTimes(group, noun)
	prefix := itemIndent
	if group.Proposal == probe.Doubtful {
		d.comment(itemIndent, "Switched off; %s.", group.Reason)
		prefix += "# "
	}
	for _, line := range slices.Concat(selector, timeSettings(group.Times[0])) {
		d.line(prefix + line)
	}
	d.suggestTakeAlong(group.Dependents)
	d.blankLine()
}

// explainTimes writes comments on the property that the rule takes its time from, and on the other candidates.
func (d *draft) explainTimes(group *probe.Group, noun string) {
	chosen := group.Times[0]
	sampleSize := humanize.Comma(group.Sampled)
	description := describeTime(chosen, d.zone)
	if group.Sampled < group.Count {
		description += " in a sample of " + sampleSize
	}
	d.comment(itemIndent, "%s (%s): %s.", group.Name, words.Counted(group.Count, noun), description)

	missing := group.Sampled - chosen.Readable - chosen.Unreadable
	if missing+chosen.Unreadable > 0 {
		d.comment(itemIndent, "Never due, of %s: %s without it, %s with a value that is no time.",
			sampleSize, humanize.Comma(missing), humanize.Comma(chosen.Unreadable))
	}
	for _, other := range group.Times[1:min(len(group.Times), maxTimesShown)] {
		d.comment(itemIndent, "Or %s.", describeTime(other, d.zone))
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

// suggestTakeAlong writes take_along as a comment, since it would delete more than the rule's own nodes.
func (d *draft) suggestTakeAlong(dependents []probe.Dependents) {
	if len(dependents) == 0 {
		return
	}
	var hops, labels []string
	for _, dependent := range dependents {
		hops = append(hops, dependent.Hop.String())
		labels = append(labels, dependent.Label)
	}
	d.commentedLine(itemIndent+"  # take_along: "+yamlList(slices.Compact(hops)),
		"would also archive and delete its own "+strings.Join(labels, ", ")+" nodes")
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
