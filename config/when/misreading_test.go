package when_test

import (
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/config/when"
)

const unreadable = "unreadable"

// A reading is the day that a reader must give each of some values.
type reading struct {
	reader when.Reader
	want   string
	values []any
}

func expectReadings(t *testing.T, readings []reading) {
	t.Helper()
	for _, r := range readings {
		for _, value := range r.values {
			got := unreadable
			if instant, _, ok := r.reader.Read(value); ok {
				got = instant.Format(time.DateOnly)
			}
			if got != r.want {
				t.Errorf("%#v by %+v: got %s, want %s", value, r.reader, got, r.want)
			}
		}
	}
}

func withFormat(format string) when.Reader { return when.Reader{Format: format} }

func midnight(day string) time.Time { return at(day + "T00:00:00Z") }

func TestAYearNeedsFourDigits(t *testing.T) {
	year26 := midnight("0026-12-13")
	expectReadings(t, []reading{
		{withFormat("%d/%m/%Y"), unreadable, []any{"13/12/6", "13/12/26", "13/12/026", "13/12/126", "13/12/0026"}},
		{withFormat("%d/%m/%Y"), unreadable, []any{"13/12/-26", "13/12/-2026", "13/12/+26", "13/12/  26"}},
		{withFormat("%d/%m/%Y %H:%M"), unreadable, []any{"13/12/26 16:12"}},
		{withFormat("%d.%m.%Y"), unreadable, []any{"13.12.26", "0026-12-13"}},
		{withFormat("%m/%d/%Y"), unreadable, []any{"12/13/26"}},
		{withFormat("%d-%b-%Y"), unreadable, []any{"13-DEC-26"}},
		{withFormat("%v"), unreadable, []any{"13-DEC-26"}},
		{withFormat("%F"), unreadable, []any{"26-12-13", "0026-12-13"}},
		{withFormat("%c"), unreadable, []any{"Sun Dec 13 16:12:00 26"}},
		{withFormat("%+"), unreadable, []any{"Sun Dec 13 16:12:00 UTC 26"}},
		{withFormat("%G-W%V-%u"), unreadable, []any{"26-W50-7"}},
		{withFormat("%C%y-%m-%d"), unreadable, []any{"26-12-13", "026-12-13", "0026-12-13"}},
		{withFormat("%Y%m%d"), unreadable, []any{"00261213", int64(261213)}},
		{when.Reader{}, unreadable, []any{"26-12-13", "0026-12-13", "0026-12-13T16:12:00Z", "0999-12-31"}},
		{when.Reader{}, unreadable, []any{year26, when.Local(year26), when.Day(year26)}},

		{when.Reader{}, "1000-01-01", []any{"1000-01-01"}},
		{when.Reader{}, "1850-01-01", []any{"1850-01-01", midnight("1850-01-01")}},
		{when.Reader{}, "1969-07-20", []any{when.Day(midnight("1969-07-20"))}},
		{withFormat("%d/%m/%Y"), "1850-01-01", []any{"1/1/1850", "1850-01-01"}},
		{withFormat("%Y%m%d"), "1850-01-01", []any{int64(18500101)}},
		{withFormat("%v"), "2026-12-13", []any{"13-DEC-2026"}},
		{withFormat("%c"), "2026-12-03", []any{"Thu Dec  3 16:12:00 2026"}},
		{withFormat("%+"), "2026-12-13", []any{"Sun Dec 13 16:12:00 UTC 2026"}},
		{withFormat("%G-W%V-%u"), "2026-12-13", []any{"2026-W50-7"}},
	})
}

func TestNumbersThatOnlyLookLikeEpochs(t *testing.T) {
	since := func(year, unit string) when.Reader {
		return when.Reader{Unit: unit, Earliest: midnight(year + "-01-01")}
	}
	const ticks = "639327751200000000"    // .NET
	const fileTime = "134416519200000000" // Windows
	expectReadings(t, []reading{
		{when.Reader{}, unreadable, []any{ticks, fileTime, int64(46369), 46369.675, int64(202612131612)}},
		{since("1971", "auto"), unreadable, []any{ticks, fileTime, int64(202612131612)}},
		{since("1971", "ms"), unreadable, []any{int64(202612131612), "261213161200", "131220261612", "121326161200"}},
		{since("1971", "us"), unreadable, []any{"261213161200123"}},
		{since("1970", "s"), unreadable, []any{int64(20261213), int64(261213), int64(46369), 46369.675}},
		{since("1970", "ms"), unreadable, []any{int64(1797178320), int64(2612131612)}},
		{since("1970", "us"), unreadable, []any{int64(1797178320000), int64(20261213161200)}},

		{when.Reader{}, "1990-04-06", []any{"639400000", "639400000000", "639400000000000"}},
		{when.Reader{}, "1991-01-01", []any{"662688000000000000"}},
		{when.Reader{Unit: "ns"}, "1990-04-06", []any{"639400000000000000"}},
		{since("1971", "ms"), "1976-06-03", []any{int64(202608000000)}},
		{since("1971", "s"), "1973-07-23", []any{int64(112261612)}},
		{since("1900", "s"), "1969-07-20", []any{int64(-14182940)}},
	})
}

func TestTwoDigitYears(t *testing.T) {
	since := func(earliest string) when.Reader {
		return when.Reader{Format: "%d/%m/%y", Earliest: at(earliest), Zone: amsterdam}
	}
	expectReadings(t, []reading{
		{withFormat("%d/%m/%y"), unreadable, []any{"13/12/69", "31/12/99", "13/06/6", "13/12/2026", "13/12/026"}},
		{withFormat("%D"), unreadable, []any{"12/13/70", "12/13/6", "12/13/2026"}},
		{withFormat("%x"), unreadable, []any{"12/13/99"}},
		{withFormat("%g-W%V-%u"), unreadable, []any{"70-W50-7"}},
		{withFormat("%d.%m.%y%H%M"), unreadable, []any{"13.12.2026", "13.12.20231"}},
		{withFormat("%y%j %H"), unreadable, []any{"2026 16"}},
		{since("1990-01-01T00:00:00+01:00"), unreadable, []any{"31/12/99"}},
		{since("1980-01-01T00:00:00+01:00"), unreadable, []any{"13/12/79"}},

		{since("1980-01-01T00:00:00+01:00"), "1999-12-30", []any{"31/12/99"}},
		{withFormat("%d/%m/%y"), "2026-02-03", []any{"3/2/26", "03/02/26"}},
		{withFormat("%D"), "2068-12-13", []any{"12/13/68"}},
		{withFormat("%g-W%V-%u"), "2026-12-13", []any{"26-W50-7"}},
		{withFormat("%C%y-%m-%d"), "1969-07-20", []any{"1969-07-20"}},
	})
}

func TestFormatsWithoutSeparators(t *testing.T) {
	expectReadings(t, []reading{
		{withFormat("%Y%m%d %H:%M"), unreadable, []any{"131226 16:12", "121326 16:12", "261213 16:12"}},
		{withFormat("%Y%m%dT%H%M%S"), unreadable, []any{"131226T161200"}},
		{withFormat("%Y%m%d%H"), unreadable, []any{int64(1797011200), "1797011200", int64(1312261612)}},
		{withFormat("%d%m%y%H%M"), unreadable, []any{int64(712261612), int64(1213261612), "1312262400", 1213261612.5}},
		{withFormat("%d%m%Y%H%M%S"), unreadable, []any{int64(1122026161200)}},
		{withFormat("%Y.%m"), unreadable, []any{2026.10}},

		{withFormat("%Y.%m"), "2026-11-01", []any{2026.11}},
		{withFormat("%Y%m%dT%H%M%S%z"), "2026-12-13", []any{"20261213T161200+0530", "20261213T161200Z"}},
		{withFormat("%Y%m%d %H%M%S.%f"), "2026-12-13", []any{"20261213 161200.5"}},
		{withFormat("%d%m%y%H%M"), "2026-12-07", []any{"0712261612"}},
		{withFormat("%Y%m%d"), "2026-12-13", []any{int64(1797178320), "1797178320000", "2026-12-13"}},
		{when.Reader{Format: "%Y%m%d%H", Earliest: midnight("1800-01-01")}, "1850-01-01", []any{"1850010112"}},
	})
}

func TestEpochSecondsInAFormat(t *testing.T) {
	expectReadings(t, []reading{
		{withFormat("%s"), unreadable, []any{int64(0), "-1", int64(46369), int64(20261213), "202612131612"}},
		{withFormat("@%s"), unreadable, []any{"@0", "@20261213", "@1797178320000"}},
		{when.Reader{Format: "%s", Earliest: midnight("1970-01-01")}, unreadable, []any{int64(20261213)}},

		{withFormat("%s"), "2026-12-13", []any{"1797178320", int64(1797178320000)}},
		{withFormat("%s.%f"), "2026-12-13", []any{1797178320.5}},
		{when.Reader{Format: "@%s", Earliest: midnight("1960-01-01")}, "1969-07-20", []any{"@-14182940"}},
	})
}

func TestAFormatWithoutTheDay(t *testing.T) {
	last := func(format string) when.Reader { return when.Reader{Format: format, LastDay: true} }
	expectReadings(t, []reading{
		{last("%Y"), "2026-12-31", []any{int64(2026)}},
		{last("%Y%m"), "2024-02-29", []any{int64(202402)}},
		{last("%b %Y"), "2026-12-31", []any{"Dec 2026"}},
		{last("%Y-%m"), "2026-12-13", []any{"2026-12-13"}},
		{last("%F"), "2026-12-01", []any{"2026-12-01"}},
		{last("%Y-%j"), "2026-01-01", []any{"2026-001"}},
		{when.Reader{Format: "%Y-%m", LastDay: true, Zone: amsterdam}, "2026-03-30", []any{"2026-03"}},
		{withFormat("%Y-%m"), "2026-12-01", []any{"2026-12"}},
	})
}
