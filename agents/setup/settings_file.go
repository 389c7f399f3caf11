package setup

import (
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/probe"
	"github.com/coldgraph/coldgraph/config"
)

// The indents of the settings file.
const (
	sectionIndent = "  "   // of a setting in a section, such as archive.rules
	itemIndent    = "    " // of one rule or one key
)

// A draft is a settings file that is being written.
type draft struct {
	yamlWriter
	zone *time.Location
}

// settingsFile returns the text of a file with these settings, and with the rules and keys that the survey proposes.
// It holds no password.
func settingsFile(settings *config.Config, survey *probe.Survey) string {
	d := &draft{zone: settings.Zone()}
	d.comment("", "Written by `coldgraph init`. "+
		"Keys that are left out have their defaults; docs/settings.md lists them all.")
	d.commentedLine("timezone: "+yamlText(settings.Timezone),
		"of the schedule, and of dates and times without an offset")
	d.neo4jSection(settings.Neo4j)
	d.elasticsearchSection(settings.Elasticsearch)
	d.archiveSection(settings.Archive, survey)
	return d.text.String()
}

func (d *draft) neo4jSection(settings config.Neo4j) {
	d.blankLine()
	d.line("neo4j:")
	d.line("  url: " + yamlText(settings.URL))
	d.commentedLine("  user: "+yamlText(settings.User), "the password is in "+config.Variable("neo4j.password"))
	if settings.Database != "" {
		d.line("  database: " + yamlText(settings.Database))
	}
	if settings.CAFile != "" {
		d.line("  ca_file: " + yamlText(settings.CAFile))
	}
}

func (d *draft) elasticsearchSection(settings config.Elasticsearch) {
	d.blankLine()
	d.line("elasticsearch:")
	if len(settings.URL) == 1 {
		d.line("  url: " + yamlText(settings.URL[0]))
	} else {
		d.line("  url: " + yamlList(settings.URL))
	}
	if settings.User != "" {
		d.commentedLine("  user: "+yamlText(settings.User),
			"the password is in "+config.Variable("elasticsearch.password"))
	}
	if settings.CAFile != "" {
		d.line("  ca_file: " + yamlText(settings.CAFile))
	}
	d.commentedLine("  prefix: "+yamlText(settings.Prefix), "begins every index name; one for each source database")
}

func (d *draft) archiveSection(settings config.Archive, survey *probe.Survey) {
	d.blankLine()
	d.line("archive:")
	d.comment(sectionIndent, "The cutoff: fill in one of these two.")
	d.commentedLine("  older_than: "+settings.OlderThan.String(), "an age, such as 2y or 18mo")
	d.commentedLine("  before: "+yamlText(settings.Before), "a date, such as 2023-01-01")
	d.commentedLine("  delete: false", "for the scheduled agent; the archive command needs --delete")
	d.rules(survey)
	d.keys(survey.Labels)
	if secrets := survey.LeaveOut(); len(secrets) > 0 {
		d.blankLine()
		d.comment(sectionIndent, "These look like secrets. They are kept out of the archive, and so out of snapshots.")
		d.line("  leave_out: " + yamlList(secrets))
	}
}

func (d *draft) keys(labels []*probe.Group) {
	d.blankLine()
	d.comment(sectionIndent, "The archive knows an edited node by a constraint, or by any unique property.")
	d.comment(sectionIndent, "A key makes sure of it; `coldgraph plan` names the labels that need one.")
	d.line("  keys:")
	for _, label := range labels {
		d.key(label)
	}
}

// key writes a label's key, or a comment that says why it needs or has none.
func (d *draft) key(label *probe.Group) {
	if label.Key == nil {
		if label.KeyReason != "" {
			d.comment(itemIndent, "%s has none: %s.", label.Name, label.KeyReason)
		}
		return
	}
	name := yamlText(label.Name)
	if label.Name == config.AnyLabel || len(name) > maxYAMLKey {
		return // The file has no way to name this label.
	}
	defaultKey := config.Default().Archive.Keys[config.AnyLabel]
	if slices.Equal(label.Key, defaultKey) {
		d.comment(itemIndent, "%s has the default key, %s: %s.", label.Name, label.Key[0], label.KeyReason)
		return
	}
	d.commentedLine(itemIndent+name+": "+yamlList(label.Key), label.KeyReason)
}
