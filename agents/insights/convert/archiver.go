package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
)

// The old keys that give the cutoff.
const (
	daysKey       = "timeperiod"
	endDateKey    = "archival_enddate"
	dateFormatKey = "timeStampFormat"
)

// defaultDateFormat is the old archiver's.
const defaultDateFormat = "%d.%m.%Y %H:%M:%S"

// convertArchiver fills the section archive.
func (c *converter) convertArchiver(file *agentFile, zone *time.Location) {
	c.convertCutoff(file, zone)
	c.convertSchedule(file)
	if limit := file.integer("querylimit", 0); limit != 0 {
		c.set(file, "querylimit", "archive.batch_size", min(limit, config.MaxBatchSize))
	}
	c.convertDeletion(file)
	c.convertLabels(file)
}

func (c *converter) convertCutoff(file *agentFile, zone *time.Location) {
	date := file.text(endDateKey)
	days := file.integer(daysKey, 0)
	switch {
	case days > 0:
		c.set(file, daysKey, "archive.older_than", fmt.Sprintf("%dd", days))
		if date != "" {
			file.note(endDateKey, "not used: a timeperiod above zero wins, as in Insights; "+
				"to cut off at this date, set archive.before in place of archive.older_than")
		}
	case date != "":
		c.convertEndDate(file, date, zone)
		file.note(daysKey, "not above zero, so %s gives the cutoff", endDateKey)
	default:
		const noCutoff = "gives no cutoff; set archive.older_than or archive.before"
		file.note(daysKey, noCutoff)
		file.note(endDateKey, noCutoff)
	}
}

func (c *converter) convertEndDate(file *agentFile, date string, zone *time.Location) {
	format := cmp.Or(file.text(dateFormatKey), defaultDateFormat)
	if err := when.CheckFormat(format); err != nil {
		file.fail(dateFormatKey, "%v", err)
	}
	cutoff, form, _ := when.Reader{Format: format, Zone: zone}.Read(date)
	if form != when.FormFormatted {
		file.fail(endDateKey, "%.40q is not a date in the %s %.40q; correct one of the two",
			date, dateFormatKey, format)
	}
	before := strings.TrimSuffix(cutoff.In(zone).Format(time.DateTime), " 00:00:00")
	c.set(file, endDateKey, "archive.before", before)
	file.note(endDateKey, "that is %s in %s; Insights read it in its host's zone, which --timezone names",
		when.Describe(cutoff, zone), zone)
	file.note(dateFormatKey, "used to read %s", endDateKey)
}

// convertDeletion leaves deletion off, and prepares it to work as in Insights once the user switches it on.
func (c *converter) convertDeletion(file *agentFile) {
	const key = "neo4j_data_delete"
	c.set(file, key, "archive.delete", false)
	c.set(file, key, "archive.cut_links", true)
	c.find("archive.cut_links").comment = "as in Insights; false keeps old nodes that are linked to newer ones"
	if isTrueInPython(file.values[key]) {
		file.note(key, `Insights deletes under this value, as it does even under the text "false", `+
			"and coldgraph does not until you switch it on")
	}
}

// isTrueInPython tests a scalar as the old agent does, for which any text but "" is true.
func isTrueInPython(value any) bool {
	return value != nil && value != false && value != "" && value != 0.0
}

// convertLabels writes a rule for each label. The old archiver takes only nodes that also have the label DATA.
func (c *converter) convertLabels(file *agentFile) {
	const key = "neo4j_label"
	type rule struct {
		Label      string   `yaml:"label"`
		WithLabels []string `yaml:"with_labels,flow"`
	}
	labels := file.list(key)
	if len(labels) == 0 {
		file.fail(key, `no label is named; write "*" or a list such as "GIT,JIRA"`)
		return
	}
	if slices.Contains(labels, config.AnyLabel) {
		labels = []string{config.AnyLabel}
	}
	var rules []rule
	for i, label := range labels {
		isRepeat := slices.Contains(labels[:i], label)
		if !isRepeat {
			rules = append(rules, rule{Label: label, WithLabels: []string{"DATA"}})
		}
	}
	c.set(file, key, "archive.rules", rules)
}
