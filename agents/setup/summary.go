package setup

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/probe"
	"github.com/coldgraph/coldgraph/config"
)

// Summarize tells a person what the new file proposes for each label and type, and what to do next.
func Summarize(w io.Writer, result *Result, settings *config.Config) {
	typesWithRule := withProposal(result.Types, probe.Archive, probe.Doubtful)
	proposalTable(w, "LABEL", "NODES", result.Labels, settings.Zone())
	proposalTable(w, "TYPE", "RELATIONSHIPS", typesWithRule, settings.Zone())

	switchedOn := withProposal(slices.Concat(result.Labels, result.Types), probe.Archive)
	hasCutoff := settings.Archive.Before != "" || !settings.Archive.OlderThan.IsZero()
	switch {
	case len(switchedOn) == 0:
		render.Line(w, "Wrote %s, with no rule switched on: nothing in the source is clearly an event with a time.",
			result.File)
		render.Line(w, "Write a rule and a cutoff there, then run `coldgraph doctor`.")
	case !hasCutoff:
		render.Line(w, "Wrote %s. Read its rules and choose a cutoff there, "+
			"then run `coldgraph doctor` and `coldgraph plan`.", result.File)
	default:
		render.Line(w, "Wrote %s. Read its rules, then run `coldgraph doctor` and `coldgraph plan`.", result.File)
	}
}

func proposalTable(w io.Writer, nameTitle, countTitle string, groups []*probe.Group, zone *time.Location) {
	if len(groups) == 0 {
		return
	}
	const none = "-"
	var table render.Table
	table.AddRow(nameTitle, countTitle, "KEY", "TIME", "PROPOSAL")
	for _, group := range groups {
		key := cmp.Or(strings.Join(group.Key, ", "), none)
		timeProperty := none
		if group.Proposal == probe.Archive || group.Proposal == probe.Doubtful {
			timeProperty = group.Times[0].Property
		}
		table.AddRow(group.Name, group.Count, key, timeProperty, describeProposal(group, zone))
	}
	table.Print(w)
	render.BlankLine(w)
}

func describeProposal(group *probe.Group, zone *time.Location) string {
	switch group.Proposal {
	case probe.Archive:
		return "archive: " + timeSpan(group.Times[0], zone)
	case probe.Covered, probe.NotSampled:
		return group.Reason
	default:
		return "stays: " + group.Reason
	}
}
