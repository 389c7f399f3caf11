package setup

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/probe"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/words"
)

// Summarize tells a person what the new file proposes for each label and type, and what to do next.
func Summarize(w io.Writer, result *Result, settings *config.Config) {
	timedTypes := withProposal(result.Types, probe.Archive, probe.Doubtful)
	proposalTable(w, "Label", "Nodes", result.Labels, settings.Zone())
	proposalTable(w, "Type", "Relationships", timedTypes, settings.Zone())
	if notes := notesOn(result.Survey); len(notes) > 0 {
		for _, note := range notes {
			render.Line(w, "%s", note)
		}
		render.BlankLine(w)
	}

	switchedOn := withProposal(slices.Concat(result.Labels, result.Types), probe.Archive)
	hasCutoff := settings.Archive.Before != "" || !settings.Archive.OlderThan.IsZero()
	switch {
	case len(result.TimeProperties()) == 0 && result.IsWhole():
		render.Line(w, "Wrote %s, without a rule: nothing in the source has a time, so nothing can be due.",
			result.File)
	case len(switchedOn) == 0:
		render.Line(w, "Wrote %s, with no rule switched on: nothing in the source is clearly over once it is old.",
			result.File)
		render.Line(w, "The file has the doubtful rules as comments. "+
			"Switch on those that are right, then run `coldgraph plan`.")
	case !hasCutoff:
		render.Line(w, "Wrote %s. Read its rules and choose a cutoff there, "+
			"then run `coldgraph doctor` and `coldgraph plan`.", result.File)
	default:
		render.Line(w, "Wrote %s. Read its rules, then run `coldgraph doctor` and `coldgraph plan`.", result.File)
	}
}

// notesOn gives the sentences that explain what the tables only name.
func notesOn(survey *probe.Survey) (notes []string) {
	groups := slices.Concat(survey.Labels, survey.Types)
	for _, group := range withProposal(groups, probe.Doubtful, probe.Calendar) {
		notes = append(notes, whyNoRule(group))
	}
	for _, group := range withProposal(groups, probe.Archive) {
		if group.TimeReason != "" {
			notes = append(notes, fmt.Sprintf("%s goes by %s, because %s.",
				group.Name, group.Times[0].Property, group.TimeReason))
		}
		if len(group.WithProperties) > 0 {
			notes = append(notes, fmt.Sprintf("An old %s stays while it lacks %s; see `with_properties`.",
				group.Name, strings.Join(group.WithProperties, " or ")))
		}
		if len(group.WithoutLabels) > 0 {
			notes = append(notes, fmt.Sprintf("An old %s stays while it has the label %s; see `without_labels`.",
				group.Name, strings.Join(group.WithoutLabels, " or ")))
		}
		if len(group.LastUsed) > 0 {
			notes = append(notes, fmt.Sprintf("An old %s stays while %s is recent; see `last_used`.",
				group.Name, strings.Join(group.LastUsed, " or ")))
		}
		for _, property := range slices.Sorted(maps.Keys(group.Unless)) {
			notes = append(notes, fmt.Sprintf("An old %s stays while %s is %s; see `unless`.",
				group.Name, property, strings.Join(yamlTexts(group.Unless[property]), " or ")))
		}
		notes = append(notes, notesOnDependents(survey, group)...)
	}
	if secrets := survey.LeaveOut(); len(secrets) > 0 {
		notes = append(notes, fmt.Sprintf("Kept out of the archive, as likely secrets: %s; see `leave_out`.",
			words.ShortList(secrets)))
	}
	return notes
}

// notesOnDependents warns of the nodes that a purge would leave without their owners.
func notesOnDependents(survey *probe.Survey, owner *probe.Group) (notes []string) {
	for _, label := range withProposal(survey.Labels, probe.Timeless) {
		i := slices.IndexFunc(owner.Dependents, func(d probe.Dependents) bool { return d.Label == label.Name })
		if i >= 0 {
			notes = append(notes, fmt.Sprintf("%s nodes stay when their %s goes, because %s; see `take_along`.",
				label.Name, owner.Name, owner.Dependents[i].Doubt))
		}
	}
	return notes
}

func proposalTable(w io.Writer, nameTitle, countTitle string, groups []*probe.Group, zone *time.Location) {
	if len(groups) == 0 {
		return
	}
	var table render.Table
	table.AddRow(nameTitle, countTitle, "Key", "Rule")
	for _, group := range groups {
		table.AddRow(group.Name, group.Count, cmp.Or(strings.Join(group.Key, ", "), "-"), describeProposal(group, zone))
	}
	table.Print(w)
	render.BlankLine(w)
}

func describeProposal(group *probe.Group, zone *time.Location) string {
	switch group.Proposal {
	case probe.Archive:
		return "by " + group.Times[0].Property + ", " + timeSpan(group.Times[0], zone)
	case probe.Doubtful:
		return "switched off; it would go by " + group.Times[0].Property
	case probe.Calendar:
		return "none: it is a calendar"
	case probe.Timeless, probe.NotSampled:
		return "none: " + group.Reason
	default:
		return group.Reason
	}
}
