package config

import (
	"fmt"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// ErrNoCutoff says that neither a rule nor the archive has a cutoff.
var ErrNoCutoff error = &usererror.Error{
	Cause: "no cutoff is set",
	Hint: "set archive.older_than (such as 2y) or archive.before (such as 2023-01-01), " +
		"or pass --older-than or --before",
	Invalid: true,
}

// Cutoff returns the instant, in UTC, before which what a rule matches is due. The rule's own cutoff comes first, and
// the archive's second.
func (a Archive) Cutoff(rule Rule, now time.Time, zone *time.Location) (time.Time, error) {
	before := rule.Before
	olderThan := rule.OlderThan
	if before == "" && olderThan.IsZero() {
		before = a.Before
		olderThan = a.OlderThan
	}
	if err := checkCutoff(before, olderThan, zone); err != nil {
		return time.Time{}, usererror.InSetting("before", err)
	}
	switch {
	case before != "":
		period, err := when.ParseDate(before, zone)
		return period.Start, err
	case !olderThan.IsZero():
		return olderThan.Before(now.In(zone)).UTC(), nil
	}
	return time.Time{}, ErrNoCutoff
}

// ExpiresBefore returns the instant, in UTC, before which data has outlived KeepFor. It is the start of a day, so that
// no day is ever half there.
func (a Archive) ExpiresBefore(now time.Time, zone *time.Location) time.Time {
	year, month, day := a.KeepFor.Before(now.In(zone)).Date()
	return when.AtWallClock(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), zone).UTC()
}

// SetCutoff replaces every configured cutoff, as the flags do. Given neither, it changes nothing.
func (a *Archive) SetCutoff(before string, olderThan when.Age) {
	if before == "" && olderThan.IsZero() {
		return
	}
	a.Before = before
	a.OlderThan = olderThan
	a.Rules = slices.Clone(a.Rules) // a copy of the Archive keeps its own cutoffs
	for i := range a.Rules {
		a.Rules[i].Before = ""
		a.Rules[i].OlderThan = when.Age{}
	}
}

// checkCutoff checks the key before, which excludes older_than.
func checkCutoff(before string, olderThan when.Age, zone *time.Location) error {
	if before == "" {
		return nil
	}
	if !olderThan.IsZero() {
		return usererror.New("older_than is set too", "keep one of the two")
	}
	period, err := when.ParseDate(before, zone)
	if err != nil {
		return err
	}
	if period.Start.Year() < when.FirstYear {
		cause := fmt.Sprintf("%.40q is earlier than any time that can be read", before)
		return usererror.New(cause, "write the year in full, as in 2024")
	}
	return nil
}
