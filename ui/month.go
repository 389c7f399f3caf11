package ui

import (
	"fmt"
	"time"
)

// A month is counted from January of the year 0.
type month int

func monthOf(t time.Time) month { return month(12*t.Year() + int(t.Month()) - 1) }

func (m month) time() time.Time {
	return time.Date(int(m)/12, time.Month(m%12+1), 1, 0, 0, 0, 0, time.UTC)
}

// floor returns the start of the period of so many months that m is in.
func (m month) floor(length int) month { return m - m%month(length) }

func (m month) firstDay() string { return m.time().Format(time.DateOnly) }

func (m month) lastDay(length int) string {
	return m.time().AddDate(0, length, -1).Format(time.DateOnly)
}

// title names the period of so many months that starts with m.
func (m month) title(length int) string {
	switch {
	case length > 12:
		return fmt.Sprintf("%d to %d", m/12, (int(m)+length-1)/12)
	case length == 12:
		return m.time().Format("2006")
	case length == 3:
		return fmt.Sprintf("Q%d %d", m%12/3+1, m/12)
	}
	return m.time().Format("Jan 2006")
}
