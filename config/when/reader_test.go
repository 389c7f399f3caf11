package when_test

import (
	"fmt"
	"math"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/coldgraph/coldgraph/config/when"
)

func TestRead(t *testing.T) {
	auto := when.Reader{Zone: amsterdam}
	format := func(layout string) when.Reader { return when.Reader{Format: layout, Zone: amsterdam} }
	since1975 := when.Reader{Earliest: at("1975-01-01T00:00:00Z")}
	millisecondsSince1900 := when.Reader{Unit: "ms", Earliest: at("1900-01-01T00:00:00Z")}
	saoPaulo := when.Reader{Zone: zone("America/Sao_Paulo")}
	// Amsterdam's offset in that year depends on the edition of the zone database.
	dayIn1896 := time.Date(1896, 7, 4, 0, 0, 0, 0, amsterdam).UTC().Format(time.RFC3339)
	const moment = "2023-11-14T22:13:20"
	for _, c := range []struct {
		reader     when.Reader
		value      any
		want, form string
	}{
		{auto, int64(1700000000), moment + "Z", "epoch seconds"},
		{auto, 1700000000.123, moment + ".123Z", "epoch seconds"},
		{auto, 1.7e12, moment + "Z", "epoch milliseconds"},
		{auto, int64(1700000000123456), moment + ".123456Z", "epoch microseconds"},
		{auto, "1700000000123", moment + ".123Z", "epoch milliseconds as text"},
		{auto, "1700000000123.5", moment + ".1235Z", "epoch milliseconds as text"},
		{auto, "1700000000123456789", moment + ".123456789Z", "epoch nanoseconds as text"},
		{auto, int64(631152000), "1990-01-01T00:00:00Z", when.FormSeconds},
		{auto, int64(4102444799), "2099-12-31T23:59:59Z", when.FormSeconds},
		{since1975, int64(315532800000), "1980-01-01T00:00:00Z", when.FormMilliseconds},
		{when.Reader{Unit: "s"}, int64(4102444800), "2100-01-01T00:00:00Z", when.FormSeconds},
		{millisecondsSince1900, "-1500.5", "1969-12-31T23:59:58.4995Z", when.FormMillisecondsText},
		{auto, at(moment + "+05:00"), moment + "+05:00", "datetime"},
		{auto, when.Local(at(moment + "Z")), moment + "+01:00", when.FormLocalDatetime},
		{auto, when.Local(at("2024-10-27T02:30:00Z")), "2024-10-27T02:30:00+02:00", when.FormLocalDatetime},
		{auto, when.Day(at("1896-07-04T00:00:00Z")), dayIn1896, when.FormDate},
		{saoPaulo, when.Day(at("2018-11-04T00:00:00Z")), "2018-11-04T03:00:00Z", when.FormDate},
		{auto, "1996-07-04 00:00:00.000", "1996-07-04T00:00:00+02:00", "ISO 8601 text"},
		{auto, "1985-01-04", "1985-01-04T00:00:00+01:00", when.FormISO},
		{auto, "2023-11-14T22:13Z", "2023-11-14T22:13:00Z", when.FormISO},
		{auto, "20231114T221320Z", moment + "Z", when.FormISO},
		{auto, moment + ",5+0530", moment + ".5+05:30", when.FormISO},
		{auto, "2023-11-14 22:13:20-03", moment + "-03:00", when.FormISO},
		{auto, "2023-11-14 22:13:20 UTC", moment + "Z", when.FormISO},
		{auto, moment + "-05:00[America/New_York]", moment + "-05:00", when.FormISO},
		{format("%Y%m%d"), int64(20240131), "2024-01-31T00:00:00+01:00", when.FormFormattedNumber},
		{format("%Y%m%d"), 20240201.0, "2024-02-01T00:00:00+01:00", when.FormFormattedNumber},
		{format("%d.%m.%Y %H:%M"), "1.3.2024 9:05", "2024-03-01T09:05:00+01:00", when.FormFormatted},
		{format("%d/%b/%Y:%T %z"), "14/Nov/2023:22:13:20 +0000", moment + "Z", when.FormFormatted},
		{format("%a %b %d %T %Z %Y"), "Tue Nov 14 22:13:20 CET 2023", moment + "+01:00", when.FormFormatted},
		{format("%a %b %d %T %Z %Y"), "Tue Nov 14 22:13:20 GMT 2023", moment + "Z", when.FormFormatted},
		{format("%Y-%j"), "2024-033", "2024-02-02T00:00:00+01:00", when.FormFormatted},
		{format("@%s"), "@1700000000", moment + "Z", when.FormFormatted},
		// Where the format does not fit, the other forms are tried.
		{format("%d.%m.%Y"), moment + "Z", moment + "Z", when.FormISO},
		{format("%Y%m%d%H%M%S"), int64(1700111111111), "2023-11-16T05:05:11.111Z", when.FormMilliseconds},
	} {
		if got, form, ok := c.reader.Read(c.value); !ok || !got.Equal(at(c.want)) || form != c.form {
			t.Errorf("%#v by %q: got %v, %q, %t; want %s, %q", c.value, c.reader.Format, got, form, ok, c.want, c.form)
		}
	}
}

func TestUnreadable(t *testing.T) {
	for reader, values := range map[when.Reader][]any{
		{}: {
			// Types that the driver does not return for a time.
			nil, true, 1700000000, []any{int64(1700000000)},
			// Numbers that no unit puts between 1990 and 2100.
			int64(0), int64(-1), int64(20240131), int64(631151999), int64(4102444800),
			int64(20240131120000), int64(math.MaxInt64), int64(math.MinInt64),
			math.NaN(), math.Inf(1), math.Inf(-1), 1e300, 1e-300,
			// Text that is no such number, and no ISO 8601.
			"", "NULL", "0", "20240131", "1.7e9", "0x6553f100", "1_700_000_000",
			" 1700000000", "+1700000000", "1700000000.", "-", "18446744075409551616",
			"2023-02-29", "2024-04-31T00:00:00Z", "2024-01", "2024-0131", "2024-01-31T", "2024-01-31T25:00",
			"2024-01-31T10:00:00+", "2024-01-31T10:00:00 EST", "2024-01-31T10:00:00Zx", "0000-06-01", "31/01/2024",
			// Times outside the years 1000 to 9999.
			time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC), when.Day(time.Date(-5, 1, 1, 0, 0, 0, 0, time.UTC)),
			when.Local(time.Date(999_999_999, 1, 1, 0, 0, 0, 0, time.UTC)),
		},
		{Unit: "s"}:                        {int64(1700000000000), int64(0)},
		{Unit: "ms"}:                       {int64(1700000000)},
		{Format: "%d.%m.%Y"}:               {"30.02.2024", "29.02.2023", "31.04.2024", "01.02.2024 x"},
		{Format: "%Y%m%d"}:                 {int64(2024111), int64(20240230), int64(0)},
		{Format: "%Y-%j"}:                  {"2023-366"},
		{Format: "%F %Z", Zone: amsterdam}: {"2024-01-31 CST"},
	} {
		for _, value := range values {
			if got, form, ok := reader.Read(value); ok || form != "" || !got.IsZero() {
				t.Errorf("%#v by %+v: got %v, %q", value, reader, got, form)
			}
		}
	}
}

func TestCheckFormat(t *testing.T) {
	for format, want := range map[string]bool{
		"%d.%m.%Y %H:%M:%S": true, "%Y%m": true, "%y%m%d": true, "%s": true, "%FT%T%z": true, "%c": true,
		"%d.%m": false, "%Y-%M-%d": false, "yyyy-MM-dd": false, "%Y-%Q": false, "%Y%": false,
		"%-Y-%m-%d": false, "%_Y-%m-%d": false, "%2Y-%m-%d": false, "%EY-%m-%d": false, "%C-%m-%d": false,
		"%G": false, "%G-%m": false, "%G-W%V": false, "%G-W%V-%u": true, "%g%V%u": true, "%Y-%d": false,
		"%D": true, "%v": true, "%+": true, "%C%y%m%d": true, "%Y%j": true, "%Y%m%d%%s": true,
	} {
		if err := when.CheckFormat(format); (err == nil) != want {
			t.Errorf("%q: got %v", format, err)
		}
	}
}

var commonValues = []any{
	int64(1700000000), 1700000000.123, "1700000000123",
	"1996-07-04 00:00:00.000", "2023-11-14T22:13:20+01:00", "2023-11-14", "NULL",
	when.Local(at("2023-11-14T22:13:20Z")),
}

func TestReadDoesNotAllocate(t *testing.T) {
	reader := when.Reader{Zone: amsterdam}
	for _, value := range commonValues {
		if n := testing.AllocsPerRun(10, func() { reader.Read(value) }); n != 0 {
			t.Errorf("%#v: %v allocations", value, n)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	reader := when.Reader{Zone: amsterdam}
	for _, value := range commonValues[:6] {
		b.Run(fmt.Sprint(value), func(b *testing.B) {
			for b.Loop() {
				reader.Read(value)
			}
		})
	}
}

func TestWallClocksComeBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const layout = "2006-01-02 15:04:05.999999999"
		location := rapid.SampledFrom(oddZones).Draw(t, "zone")
		instant := drawInstant(t, "instant").In(location)
		if change, _ := instant.ZoneBounds(); !change.IsZero() && rapid.Bool().Draw(t, "near a clock change") {
			instant = change.Add(time.Duration(rapid.IntRange(-120, 120).Draw(t, "minutes")) * time.Minute)
		}
		got, _, ok := when.Reader{Zone: location}.Read(instant.Format(layout))
		if !ok || got.In(location).Format(layout) != instant.Format(layout) || got.After(instant) {
			t.Fatalf("%v read as %v, %t", instant, got, ok)
		}
	})
}

func TestNumbersFrom(t *testing.T) {
	cutoff := time.Unix(1700000000, 1)
	want := [][2]int64{
		{1700000001, 4102444800},
		{1700000000001, 4102444800e3},
		{1700000000000001, 4102444800e6},
		{1700000000000000001, 4102444800e9},
	}
	if got := (when.Reader{}).NumbersFrom(cutoff); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := (when.Reader{Format: "%Y%m%d"}).NumbersFrom(cutoff); got != nil {
		t.Errorf("with a format: got %v", got)
	}
}

// A number in one of the ranges is dropped unseen, so it must be readable and not due.
func TestNumbersFromAgreesWithRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		reader := when.Reader{Unit: rapid.SampledFrom(when.Units()).Draw(t, "unit")}
		if rapid.Bool().Draw(t, "own earliest") {
			reader.Earliest = drawInstant(t, "earliest")
		}
		years := rapid.SampledFrom([]int{0, 0, 0, -1800, 7000}).Draw(t, "years")
		cutoff := drawInstant(t, "cutoff").AddDate(years, 0, 0)
		for _, bounds := range reader.NumbersFrom(cutoff) {
			lo, hi := bounds[0], bounds[1]
			for _, n := range []int64{lo, hi - 1, rapid.Int64Range(lo, hi-1).Draw(t, "number")} {
				for _, value := range withNearbyFloats(n, lo, hi) {
					if got, _, ok := reader.Read(value); !ok || got.Before(cutoff) {
						t.Fatalf("%v in %v reads as %v, %t; cutoff %v", value, bounds, got, ok, cutoff)
					}
				}
			}
		}
	})
}

// withNearbyFloats returns n, and those floats at n and just below hi that lie in the range [lo, hi).
func withNearbyFloats(n, lo, hi int64) []any {
	values := []any{n}
	justAbove := math.Nextafter(float64(n), math.Inf(1))
	justBelowEnd := math.Nextafter(float64(hi), math.Inf(-1))
	for _, f := range []float64{float64(n), justAbove, justBelowEnd} {
		whole := math.Floor(f)
		if whole < math.MaxInt64 && lo <= int64(whole) && int64(whole) < hi {
			values = append(values, f)
		}
	}
	return values
}

func FuzzRead(f *testing.F) {
	f.Add("1996-07-04T00:00:00.5+02:00", "", int64(1700000000), 1700000000.5)
	f.Add("30.02.2024", "%d.%m.%Y", int64(20240131), math.NaN())
	f.Fuzz(func(t *testing.T, text, format string, n int64, x float64) {
		for _, value := range []any{text, n, x} {
			got, form, ok := when.Reader{Format: format, Zone: amsterdam}.Read(value)
			if ok != (form != "") || (ok && got.Year() < when.FirstYear) || got.Year() > 9999 {
				t.Fatalf("%#v by %q: got %v, %q, %t", value, format, got, form, ok)
			}
		}
		reader := when.Reader{}
		asNumber, _, _ := reader.Read(n)
		if asText, _, _ := reader.Read(strconv.FormatInt(n, 10)); !asText.Equal(asNumber) {
			t.Fatalf("%d is %v, but %v as text", n, asNumber, asText)
		}
		if got, _, ok := reader.Read(text); ok {
			if want, err := time.Parse(time.RFC3339Nano, text); err == nil && !got.Equal(want) {
				t.Fatalf("%q: got %v, want %v", text, got, want)
			}
		}
	})
}
