package config

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/robfig/cron/v3"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// The checks in this file each judge one value, and leave it to their caller to name the setting.

func checkOneOf(text string, choices ...string) error {
	if !slices.Contains(choices, text) {
		return usererror.New(fmt.Sprintf("%.40q is not known", text), "write one of "+strings.Join(choices, ", "))
	}
	return nil
}

func checkBetween[N int | float64](n, lowest, highest N) error {
	if n >= lowest && n <= highest {
		return nil
	}
	hint := fmt.Sprintf("write a number from %v to %v", lowest, highest)
	return usererror.New(fmt.Sprintf("%v is out of range", n), hint)
}

func checkNames(names ...string) error {
	if slices.Contains(names, "") {
		return usererror.New("a name is empty", "fill it in or remove it")
	}
	return nil
}

func checkAMQPNames(names ...string) error {
	for _, name := range names {
		if len(name) > maxAMQPNameBytes {
			return usererror.New("the name is too long for AMQP", fmt.Sprintf("use at most %d bytes", maxAMQPNameBytes))
		}
	}
	return nil
}

// reservedPrefix begins the labels that coldgraph itself sets in the source.
const reservedPrefix = "_Coldgraph"

func checkNotReserved(labels ...string) error {
	for _, label := range labels {
		if strings.HasPrefix(label, reservedPrefix) {
			cause := fmt.Sprintf("%.60q begins with %s, and such labels are coldgraph's own", label, reservedPrefix)
			return usererror.New(cause, "name a label of your data")
		}
	}
	return nil
}

func checkSchedule(text string) error {
	if strings.HasPrefix(text, "TZ=") || strings.HasPrefix(text, "CRON_TZ=") {
		return usererror.New("the schedule names a zone", "remove that, and set timezone")
	}
	const hint = `write five cron fields, as in "0 2 * * *", or an interval, as in "@every 30m"`
	schedule, err := cron.ParseStandard(text)
	if err != nil {
		return usererror.New(fmt.Sprintf("%.60q is not a schedule (%.100v)", text, err), hint)
	}
	// The library turns an interval under a second, a negative one too, into one second.
	interval, err := time.ParseDuration(strings.TrimPrefix(text, "@every "))
	tooShort := err == nil && interval < time.Second
	neverRuns := schedule.Next(time.Now()).IsZero()
	if tooShort || neverRuns {
		return usererror.New(fmt.Sprintf("%.60q names no time to run at", text), hint)
	}
	return nil
}

// CheckSnapshotPassword refuses a password that the Neo4j image would refuse, and then write to its log.
func CheckSnapshotPassword(password Secret) error {
	const minLength = 8
	text := string(password)
	refused := utf8.RuneCountInString(text) < minLength ||
		strings.Contains(text, "/") ||
		strings.HasPrefix(text, "-") ||
		strings.ContainsFunc(text, unicode.IsControl)
	if refused {
		return usererror.New("the Neo4j image refuses this password",
			"use 8 characters or more on one line, with no / and no leading -")
	}
	return nil
}
