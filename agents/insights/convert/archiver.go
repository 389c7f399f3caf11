package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
)

func (c *converter) convertZone(files []*agentFile, flag string) (*time.Location, error) {
	if flag != "" {
		c.settings = append(c.settings, &convertedSetting{key: "timezone", value: flag, from: "--timezone", original: "the value"})
	}
	for _, file := range files {
		c.set(file, "toolsTimeZone", "timezone", file.text("toolsTimeZone"))
	}
	soFar, err := c.render()
	if err != nil {
		return nil, err
	}
	settings, err := config.Parse(soFar, nil)
	if err != nil {
		return nil, err
	}
	return settings.Zone(), nil
}

func (c *converter) convertArchiver(file *agentFile, zone *time.Location) {
	c.convertCutoff(file, zone)
	c.convertSchedule(file)
	if limit := file.integer("querylimit", 0); limit != 0 {
		c.set(file, "querylimit", "archive.batch_size", min(limit, config.MaxBatchSize))
	}
	c.set(file, "neo4j_data_delete", "archive.delete", false)
	c.set(file, "neo4j_data_delete", "archive.cut_links", true)
	c.find("archive.cut_links").comment = "as in Insights; false keeps old nodes that are linked to newer ones"
	// The old agent tests the value as Python does, for which any text but "" is true.
	if deletes := file.values["neo4j_data_delete"]; deletes != nil && deletes != false && deletes != "" && deletes != 0.0 {
		file.note("neo4j_data_delete", `Insights deletes under this value, as it does even under the text "false", and coldgraph does not until you switch it on`)
	}
	c.convertLabels(file)
}

func (c *converter) convertCutoff(file *agentFile, zone *time.Location) {
	const dateKey, formatKey = "archival_enddate", "timeStampFormat"
	date := file.text(dateKey)
	if days := file.integer("timeperiod", 0); days > 0 {
		c.set(file, "timeperiod", "archive.older_than", fmt.Sprintf("%dd", days))
		if date != "" {
			file.note(dateKey, "not used: a timeperiod above zero wins, as in Insights; to cut off at this date, set archive.before in place of archive.older_than")
		}
		return
	}
	if date == "" {
		for _, key := range []string{"timeperiod", dateKey} {
			file.note(key, "gives no cutoff; set archive.older_than or archive.before")
		}
		return
	}
	format := cmp.Or(file.text(formatKey), "%d.%m.%Y %H:%M:%S")
	if err := when.CheckFormat(format); err != nil {
		file.fail(formatKey, "%v", err)
	}
	cutoff, form, _ := when.Reader{Format: format, Zone: zone}.Read(date)
	if form != when.FormFormatted {
		file.fail(dateKey, "%.40q is not a date in the %s %.40q; correct one of the two", date, formatKey, format)
	}
	c.set(file, dateKey, "archive.before", strings.TrimSuffix(cutoff.In(zone).Format(time.DateTime), " 00:00:00"))
	file.note(dateKey, "that is %s in %s; Insights read it in its host's zone, which --timezone names", when.Describe(cutoff, zone), zone)
	file.note(formatKey, "used to read %s", dateKey)
	file.note("timeperiod", "not above zero, so %s gives the cutoff", dateKey)
}

func (c *converter) convertLabels(file *agentFile) {
	type rule struct {
		Label      string   `yaml:"label"`
		WithLabels []string `yaml:"with_labels,flow"`
	}
	labels := file.list("neo4j_label")
	if len(labels) == 0 {
		file.fail("neo4j_label", `no label is named; write "*" or a list such as "GIT,JIRA"`)
		return
	}
	if slices.Contains(labels, config.AnyLabel) {
		labels = []string{config.AnyLabel}
	}
	var rules []rule
	for i, label := range labels {
		if !slices.Contains(labels[:i], label) {
			rules = append(rules, rule{Label: label, WithLabels: []string{"DATA"}})
		}
	}
	c.set(file, "neo4j_label", "archive.rules", rules)
}

func (c *converter) convertSchedule(file *agentFile) {
	// The fallbacks are those of the old agent.
	if minutes := file.integer("runSchedule", 30); minutes > 0 {
		c.set(file, "runSchedule", "archive.schedule", fmt.Sprintf("@every %dm", minutes))
		file.note("runCron", "not used: a runSchedule above zero wins, as in Insights")
		return
	}
	file.note("runSchedule", "not above zero, so runCron gives the schedule")
	fields := strings.Fields(cmp.Or(file.text("runCron"), "*/30 * * * *"))
	if len(fields) != 5 {
		file.fail("runCron", `five fields are expected; write it as in "0 2 * * *"`)
		return
	}
	restricted := fields[4] != "*"
	if restricted {
		days, err := weekdayNames(fields[4])
		if err != nil {
			file.fail("runCron", "%.40q is not a list of weekdays; use mon to sun, or 0 to 6", fields[4])
		}
		fields[4] = days
	}
	c.set(file, "runCron", "archive.schedule", strings.Join(fields, " "))
	if restricted {
		file.note("runCron", "weekdays are named, because 0 is Monday in Insights and Sunday in cron")
	}
	if restricted && fields[2] != "*" {
		file.note("runCron", "coldgraph runs when the day of the month or the weekday fits, where Insights needed both")
	}
}

// weekdayNames spells out a cron field of weekdays in which 0 is Monday.
func weekdayNames(field string) (string, error) {
	week := []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}
	field = strings.ToLower(field)
	for number, name := range week {
		field = strings.ReplaceAll(field, name, fmt.Sprint(number))
	}
	schedule, err := cron.ParseStandard("0 0 * * " + field)
	spec, ok := schedule.(*cron.SpecSchedule)
	if !ok {
		return "", fmt.Errorf("read weekdays: %w", err)
	}
	var names []string
	for number, name := range week {
		if spec.Dow&(1<<number) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ","), nil
}
