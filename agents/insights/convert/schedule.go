package convert

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/robfig/cron/v3"
)

// The old keys that give the schedule, and the old archiver's defaults for them.
const (
	minutesKey     = "runSchedule"
	cronKey        = "runCron"
	defaultMinutes = 30
	defaultCron    = "*/30 * * * *"
)

// Positions in a cron expression.
const (
	dayOfMonthField = 2
	weekdayField    = 4
	cronFieldCount  = 5
)

// oldWeekdays has each weekday at the number that Insights gives it.
var oldWeekdays = []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}

func (c *converter) convertSchedule(file *agentFile) {
	if minutes := file.integer(minutesKey, defaultMinutes); minutes > 0 {
		c.set(file, minutesKey, "archive.schedule", fmt.Sprintf("@every %dm", minutes))
		file.note(cronKey, "not used: a runSchedule above zero wins, as in Insights")
		return
	}
	file.note(minutesKey, "not above zero, so runCron gives the schedule")
	c.convertCron(file)
}

func (c *converter) convertCron(file *agentFile) {
	fields := strings.Fields(cmp.Or(file.text(cronKey), defaultCron))
	if len(fields) != cronFieldCount {
		file.fail(cronKey, `five fields are expected; write it as in "0 2 * * *"`)
		return
	}
	if fields[weekdayField] == "*" {
		c.set(file, cronKey, "archive.schedule", strings.Join(fields, " "))
		return
	}

	weekdays, err := weekdayNames(fields[weekdayField])
	if err != nil {
		file.fail(cronKey, "%.40q is not a list of weekdays; use mon to sun, or 0 to 6", fields[weekdayField])
		return
	}
	fields[weekdayField] = weekdays
	c.set(file, cronKey, "archive.schedule", strings.Join(fields, " "))
	file.note(cronKey, "weekdays are named, because 0 is Monday in Insights and Sunday in cron")
	if fields[dayOfMonthField] != "*" {
		file.note(cronKey, "coldgraph runs when the day of the month or the weekday fits, where Insights needed both")
	}
}

// weekdayNames spells out a cron field of weekdays in which 0 is Monday, as in "mon,fri,sat" for "0,4-5".
func weekdayNames(field string) (string, error) {
	// The cron library expands the ranges and steps. It gets numbers only, so its own numbering does not matter.
	numbers := strings.ToLower(field)
	for number, name := range oldWeekdays {
		numbers = strings.ReplaceAll(numbers, name, strconv.Itoa(number))
	}
	schedule, err := cron.ParseStandard("0 0 * * " + numbers)
	spec, parsed := schedule.(*cron.SpecSchedule)
	if !parsed {
		return "", fmt.Errorf("read weekdays: %w", err)
	}
	var names []string
	for number, name := range oldWeekdays {
		if spec.Dow&(1<<number) != 0 { // Dow has a bit for each day of the week
			names = append(names, name)
		}
	}
	return strings.Join(names, ","), nil
}
