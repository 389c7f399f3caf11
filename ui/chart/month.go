package chart

import (
	"fmt"
	"time"
)

// Lengths of time, in months.
const (
	oneMonth   = 1
	oneQuarter = 3
	oneYear    = 12
)

// A month is a calendar month, counted from January of the year 0.
type month int

func monthOf(t time.Time) month { return month(oneYear*t.Year() + int(t.Month()-time.January)) }

func (m month) year() int { return int(m) / oneYear }

// quarter returns a number from 1 to 4.
func (m month) quarter() int { return int(m)%oneYear/oneQuarter + 1 }

// time returns the month's first instant, in UTC.
func (m month) time() time.Time {
	return time.Date(m.year(), time.January+time.Month(m%oneYear), 1, 0, 0, 0, 0, time.UTC)
}

// floor rounds down to a multiple of so many months, such as the start of the quarter.
func (m month) floor(months int) month { return m - m%month(months) }

// A period is a number of consecutive months.
type period struct {
	start  month
	months int
}

func (p period) lastMonth() month { return p.start + month(p.months) - 1 }

func (p period) firstDay() string { return p.start.time().Format(time.DateOnly) }

func (p period) lastDay() string {
	return p.start.time().AddDate(0, p.months, -1).Format(time.DateOnly)
}

// title returns a name such as "Mar 2024", "Q1 2024", "2024" or "2020 to 2024".
func (p period) title() string {
	switch {
	case p.months > oneYear:
		return fmt.Sprintf("%d to %d", p.start.year(), p.lastMonth().year())
	case p.months == oneYear:
		return p.start.time().Format("2006")
	case p.months == oneQuarter:
		return fmt.Sprintf("Q%d %d", p.start.quarter(), p.start.year())
	default:
		return p.start.time().Format("Jan 2006")
	}
}
