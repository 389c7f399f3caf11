package when_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

func TestParseDate(t *testing.T) {
	// "|" separates texts that mean the same. An empty end equals the start.
	for _, c := range []struct{ zone, texts, start, end string }{
		{"UTC", "2024-03-31|2024/03/31| 2024-3-31 ", "2024-03-31T00:00:00Z", "2024-04-01T00:00:00Z"},
		{"UTC", "31 Mar 2024|31 march 2024", "2024-03-31T00:00:00Z", "2024-04-01T00:00:00Z"},
		{"UTC", "Mar 31, 2024|31\u00a0Mar 2024", "2024-03-31T00:00:00Z", "2024-04-01T00:00:00Z"},
		{"UTC", "2024-02|2024/02|Feb 2024", "2024-02-01T00:00:00Z", "2024-03-01T00:00:00Z"},
		{"UTC", "2024-Q4|2024q4|2024 Q4", "2024-10-01T00:00:00Z", "2025-01-01T00:00:00Z"},
		{"UTC", "9999", "9999-01-01T00:00:00Z", "9999-12-31T23:59:59.999999999Z"},
		{"Europe/Amsterdam", "2024", "2023-12-31T23:00:00Z", "2024-12-31T23:00:00Z"},
		{"Europe/Amsterdam", "2024-03-31", "2024-03-30T23:00:00Z", "2024-03-31T22:00:00Z"},
		{"Europe/Amsterdam", "2024-03-31 14:00|2024-03-31T14:00:00|2024/03/31 14:00", "2024-03-31T12:00:00Z", ""},
		{"Europe/Amsterdam", "2024-03-31T12:00:00Z|2024-03-31T07:00:00-05:00", "2024-03-31T12:00:00Z", ""},
		{"Europe/Amsterdam", "2024-03-31 02:30", "2024-03-31T01:30:00Z", ""},                // skipped
		{"Europe/Amsterdam", "2024-10-27 02:30", "2024-10-27T00:30:00Z", ""},                // repeated
		{"America/Sao_Paulo", "2018-11-04", "2018-11-04T03:00:00Z", "2018-11-05T02:00:00Z"}, // no midnight
		{"America/Sao_Paulo", "2018-11-03", "2018-11-03T03:00:00Z", "2018-11-04T03:00:00Z"},
		{"America/Havana", "2023-11-05", "2023-11-05T04:00:00Z", "2023-11-06T05:00:00Z"},  // two midnights
		{"America/Toronto", "1919-03-31", "1919-03-31T04:30:00Z", "1919-04-01T04:00:00Z"}, // 23:30 became 00:30
		{"Pacific/Apia", "2011-12-30", "2011-12-30T10:00:00Z", ""},                        // no such day
	} {
		if c.end == "" {
			c.end = c.start
		}
		for text := range strings.SplitSeq(c.texts, "|") {
			got, err := when.ParseDate(text, zone(c.zone))
			if err != nil || !got.Start.Equal(at(c.start)) || !got.End.Equal(at(c.end)) {
				t.Errorf("%q in %s: got %v, %v; want %s until %s", text, c.zone, got, err, c.start, c.end)
			}
		}
	}
}

func TestParseDateRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"": "missing", "03/04/2024": "ambiguous", "31.03.2024": "ambiguous", "3/4/24 10:00": "ambiguous",
		"2023-02-29": "not a day", "2024-31-03": "not a day", "0000": "years 1 to 9999",
		"2024-13": "not a date", "2024-Q5": "not a date", "24": "not a date", "90d": "not a date",
		"1700000000": "not a date", "2024-03-31 24:00": "not a date", "2024-03-31 14:00 EST": "not a date",
	} {
		if got, err := when.ParseDate(text, time.UTC); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want an error with %q", text, got, err, want)
		}
	}
}

func TestParseRange(t *testing.T) {
	for _, c := range []struct{ from, to, described, faultIn string }{
		{"2020-Q1", "2020-Q1", "1 Jan 2020 to 31 Mar 2020", ""},
		{"2019", "2020-02", "1 Jan 2019 to 29 Feb 2020", ""},
		{"2020-03-29", "2020-03-29", "29 Mar 2020", ""},
		{"2020-01-01", "2020-04-01 00:00", "1 Jan 2020 to 31 Mar 2020", ""},
		{"2020-01-01 08:00:30", "2020-07-01 14:00", "1 Jan 2020 08:00:30 CET until 1 Jul 2020 14:00 CEST", ""},
		{"2020-01-02", "2020-01-01", "", "to"},
		{"2020-01-01", "2020-01-01 00:00", "", "to"},
		{"2020", "soon", "", "to"},
		{"", "2020", "", "from"},
	} {
		period, err := when.ParseRange(c.from, c.to, amsterdam)
		if c.faultIn != "" {
			if fault, ok := errors.AsType[*usererror.Error](err); !ok || fault.Setting != c.faultIn {
				t.Errorf("%q to %q: got %v, want a fault in %q", c.from, c.to, err, c.faultIn)
			}
		} else if got := period.Describe(amsterdam); err != nil || got != c.described {
			t.Errorf("%q to %q: got %q, %v; want %q", c.from, c.to, got, err, c.described)
		}
	}
}

// Every day of fifty years starts where the day before ends, and holds exactly the instants of its date.
func TestDaysTileTime(t *testing.T) {
	for _, location := range oddZones {
		var previous when.Period
		for day := at("1980-01-01T00:00:00Z"); day.Year() < 2030; day = day.AddDate(0, 0, 1) {
			text := day.Format(time.DateOnly)
			period, err := when.ParseDate(text, location)
			followsPrevious := previous.End.IsZero() || previous.End.Equal(period.Start)
			startsOnTheDay := period.Start.In(location).Format(time.DateOnly) == text
			startsLate := period.Start.Add(-time.Nanosecond).In(location).Format(time.DateOnly) == text
			if err != nil || !followsPrevious || !startsOnTheDay || startsLate {
				t.Fatalf("%s in %s: got %v, %v after %v", text, location, period, err, previous)
			}
			if got := period.Describe(location); got != day.Format("2 Jan 2006") {
				t.Fatalf("%s in %s: described as %q", text, location, got)
			}
			previous = period
		}
	}
}

func TestInstantsComeBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := drawInstant(t, "instant").In(time.FixedZone("", 60*rapid.IntRange(-900, 900).Draw(t, "offset")))
		got, err := when.ParseDate(want.Format(time.RFC3339Nano), rapid.SampledFrom(oddZones).Draw(t, "zone"))
		if err != nil || !got.Start.Equal(want) || !got.End.Equal(want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

func FuzzParseDate(f *testing.F) {
	for _, seed := range []string{
		"2024-03-31", "31 Mar 2024", "2024-Q1", "9999", "2024-03-31T14:00:00.5+01:00", "03/04/2024",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		period, err := when.ParseDate(text, amsterdam)
		if err != nil {
			if strings.ContainsAny(err.Error(), "\n\x1b") || len(err.Error()) > 600 {
				t.Fatalf("unfit for a terminal: %q", err)
			}
			return
		}
		again, err := when.ParseDate(period.End.Format(time.RFC3339Nano), time.UTC)
		if err != nil || !again.Start.Equal(period.End) || period.End.Before(period.Start) {
			t.Fatalf("%q gave %v, whose end reads as %v, %v", text, period, again, err)
		}
	})
}
