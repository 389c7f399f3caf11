package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/probe"
	"github.com/coldgraph/coldgraph/config"
)

// A draft is a settings file being written. A YAML encoder cannot write a rule as a comment.
type draft struct {
	strings.Builder
	zone *time.Location
}

func settingsFile(settings *config.Config, survey *probe.Survey) string {
	d := &draft{zone: settings.Zone()}
	d.comment("", "Written by `coldgraph init`. Keys that are left out have their defaults; docs/settings.md lists them all.")
	d.line("timezone: "+yamlText(settings.Timezone), "of the schedule, and of dates and times without an offset")
	d.servers(settings)
	d.WriteString("\narchive:\n")
	d.comment("  ", "The cutoff: fill in one of these two.")
	d.line("  older_than: "+settings.Archive.OlderThan.String(), "an age, such as 2y or 18mo")
	d.line("  before: "+yamlText(settings.Archive.Before), "a date, such as 2023-01-01")
	d.line("  delete: false", "for the scheduled agent; the archive command needs --delete")
	d.rules(survey)
	d.keys(survey)
	return d.String()
}

func (d *draft) servers(settings *config.Config) {
	source, archive := settings.Neo4j, settings.Elasticsearch
	d.line("\nneo4j:", "")
	d.line("  url: "+yamlText(source.URL), "")
	d.line("  user: "+yamlText(source.User), "the password is in "+config.Variable("neo4j.password"))
	d.optional("  database: ", source.Database, "")
	d.optional("  ca_file: ", source.CAFile, "")
	d.line("\nelasticsearch:", "")
	urls := yamlList(archive.URL)
	if len(archive.URL) == 1 {
		urls = yamlText(archive.URL[0])
	}
	d.line("  url: "+urls, "")
	d.optional("  user: ", archive.User, "the password is in "+config.Variable("elasticsearch.password"))
	d.optional("  ca_file: ", archive.CAFile, "")
	d.line("  prefix: "+yamlText(archive.Prefix), "begins every index name; one for each source database")
}

// hasRule reports whether a group's rule is written, if only as a comment.
func hasRule(g *probe.Group) bool { return g.Verdict == probe.Archive || g.Verdict == probe.Doubtful }

func (d *draft) rules(survey *probe.Survey) {
	d.WriteString("\n")
	d.comment("  ", "The first rule that matches gives a node its time. All else stays, and is copied where old data links to it.")
	d.line("  rules:", "")
	for _, verdict := range []probe.Verdict{probe.Archive, probe.Doubtful} {
		for i, g := range slices.Concat(survey.Labels, survey.Types) {
			switch {
			case g.Verdict != verdict:
			case i >= len(survey.Labels):
				d.rule(g, "relationship", "- type: "+yamlText(g.Name))
			case survey.Insights && g.Name == probe.InsightsLabel:
				d.comment("    ", "Insights data. One rule takes the nodes of every tool, whatever other labels they have.")
				d.rule(g, "node", `- label: "*"`, "  with_labels: [DATA]", "  with_properties: [toolName]")
			default:
				d.rule(g, "node", "- label: "+yamlText(g.Name))
			}
		}
	}
	for _, g := range slices.Concat(survey.Labels, survey.Types) {
		if g.Verdict == probe.Timeless && slices.Contains(survey.Labels, g) {
			d.comment("    ", "%s (%s) has no rule: %s.", g.Name, counted(g.Count, "node"), g.Reason)
		}
	}
	unseen := slices.DeleteFunc(slices.Concat(survey.Labels, survey.Types), func(g *probe.Group) bool { return g.Verdict != probe.Unseen })
	if len(unseen) > 0 {
		d.comment("    ", "Not looked at, for lack of time: %s and types, such as %s.", counted(int64(len(unseen)), "label"), unseen[0].Name)
	}
}

func (d *draft) rule(g *probe.Group, noun string, lines ...string) {
	const indent = "    "
	t, sampled := g.Times[0], ""
	if g.Sampled < g.Count {
		sampled = " in a sample of " + cell(g.Sampled)
	}
	d.comment(indent, "%s (%s): %s%s.", g.Name, counted(g.Count, noun), describeTime(t, d.zone), sampled)
	if missing := g.Sampled - t.Readable - t.Unreadable; missing+t.Unreadable > 0 {
		d.comment(indent, "Never due, of %s: %s without it, %s with a value that is no time.", cell(g.Sampled), cell(missing), cell(t.Unreadable))
	}
	for _, other := range g.Times[1:min(len(g.Times), 10)] {
		d.comment(indent, "Or %s.", describeTime(other, d.zone))
	}
	lines = append(lines, "  time: "+yamlText(t.Property))
	for _, pair := range [][2]string{{"format", t.Format}, {"unit", t.Unit}, {"earliest", t.Earliest}} {
		if pair[1] != "" {
			lines = append(lines, "  "+pair[0]+": "+yamlText(pair[1]))
		}
	}
	off := ""
	if g.Verdict == probe.Doubtful {
		off = "# "
		d.comment(indent, "Switched off; %s.", g.Reason)
	}
	for _, line := range lines {
		d.line(indent+off+line, "")
	}
	var hops, labels []string
	for _, dependents := range g.Dependents {
		hops, labels = append(hops, dependents.Hop.String()), append(labels, dependents.Label)
	}
	if len(hops) > 0 {
		d.line(indent+"  # take_along: "+yamlList(slices.Compact(hops)), "would also archive and delete its own "+strings.Join(labels, ", ")+" nodes")
	}
	d.WriteString("\n")
}

func (d *draft) keys(survey *probe.Survey) {
	if !strings.HasSuffix(d.String(), "\n\n") {
		d.WriteString("\n")
	}
	d.comment("  ", "A key lets the archive tell an edited node from a new one.")
	d.line("  keys:", "")
	for _, g := range survey.Labels {
		switch name := yamlText(g.Name); {
		case g.Key == nil && g.KeyReason != "":
			d.comment("    ", "%s has none: %s.", g.Name, g.KeyReason)
		case g.Key == nil, g.Name == config.AnyLabel, len(name) > maxYAMLKey:
		case slices.Equal(g.Key, config.Default().Archive.Keys[config.AnyLabel]):
			d.comment("    ", "%s has the default key, %s: %s.", g.Name, g.Key[0], g.KeyReason)
		default:
			d.line("    "+name+": "+yamlList(g.Key), g.KeyReason)
		}
	}
}

func describeTime(t probe.Time, zone *time.Location) string {
	return t.Property + ", " + strings.Join(t.Forms, " or ") + ", " + timeSpan(t, zone)
}

func timeSpan(t probe.Time, zone *time.Location) string {
	const layout = "2 Jan 2006"
	return t.Oldest.In(zone).Format(layout) + " to " + t.Newest.In(zone).Format(layout)
}

func (d *draft) comment(indent, format string, args ...any) {
	d.WriteString(indent + "# " + plain(fmt.Sprintf(format, args...)) + "\n")
}

func (d *draft) line(text, comment string) {
	if comment != "" {
		text = fmt.Sprintf("%-32s # %s", text, plain(comment))
	}
	d.WriteString(text + "\n")
}

func (d *draft) optional(key, value, comment string) {
	if value != "" {
		d.line(key+yamlText(value), comment)
	}
}

// maxYAMLKey is below YAML's limit for the length of a key.
const maxYAMLKey = 1000

var bareText = regexp.MustCompile(`^(\w([\w./:-]*\w)?)?$`)

// yamlText quotes all but the plainest text. YAML knows each of Go's escapes.
func yamlText(text string) string {
	if bareText.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

func yamlList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = yamlText(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
