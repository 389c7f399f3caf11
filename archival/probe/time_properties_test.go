package probe

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
)

// groupOf makes a label whose nodes have one value of each property.
func groupOf(columns map[string][]any) *Group {
	var sample []neo4jdb.SampledEntity
	for property, values := range columns {
		for i, value := range values {
			if i == len(sample) {
				sample = append(sample, neo4jdb.SampledEntity{})
			}
			if value != nil {
				node := &sample[i]
				node.Properties = append(node.Properties, format.Property{Key: property, Value: value})
				node.Properties.Sort()
			}
		}
	}
	group := &Group{Name: "Order", Count: int64(len(sample))}
	group.takeSample(sample, time.UTC)
	return group
}

func TestHowAPropertyIsRead(t *testing.T) {
	for _, c := range []struct {
		property string
		values   []any
		want     string // how it is read, its oldest day, and the doubt
	}{
		{"at", []any{"2020-01-31", int64(1600000000000)}, "2020-01-31"},
		{"ts", []any{"1600000000", 1600000000.5}, "2020-09-13"},
		{"day", []any{int64(20200131)}, "%Y%m%d 2020-01-31"},
		{"on", []any{"01/02/2020", "01/13/2020"}, "%m/%d/%Y 2020-01-02"},
		{
			"on", []any{"01/02/2020 10:00"},
			"%d/%m/%Y %H:%M 2020-02-01 " +
				"the format of on could be %d/%m/%Y %H:%M or %m/%d/%Y %H:%M; check which is right",
		},
		{"sent", []any{"Fri, 31 Jan 2020 10:00:00 +0100"}, "%a, %d %b %Y %H:%M:%S %z 2020-01-31"},
		{"created", []any{int64(400000000000), int64(1600000000000)}, "ms 1971 1982-09-04"},
		{"since", []any{"2020-01-31"}, "2020-01-31 since is when it began, and it may still be in use"},
		{
			"lastLogin", []any{"2020-01-31"},
			"2020-01-31 lastLogin dates a change, and what has not changed may still be in use",
		},
		{"population", []any{int64(1400000000)}, "2014-05-13 population reads as a time, but may be another number"},
		{"at", []any{"2020-01-31", "NULL"}, "2020-01-31"},
		{"at", []any{"2020-01-31", "room 7"}, ""},
		{"x", []any{"1950-01-31", "2020-01-31"}, "1950-01-31 x is when it began, and it may still be in use"},
		{
			"at", []any{"1970-01-01", "1990-01-31"},
			"1970-01-01 at is in January 1970 on 1 node, which usually stands for a missing or misread time",
		},
		{"phone", []any{"1212555000"}, ""},
		{"responseTime", []any{int64(900000000)}, ""},
		{"x", []any{int64(4000000000)}, ""},
		{"year", []any{int64(2020)}, ""},
		{"createdAt", []any{780000000.5, 788000000.5}, ""}, // late 2025, in seconds since 2001
		{"article", []any{int64(10230415)}, ""},
		{"creationDate", []any{"12/13/26"}, "%m/%d/%y 2026-12-13"},
		{
			"creationDate", []any{"26.12.13", "26.12.31"},
			"%y.%m.%d 2026-12-13 the format of creationDate could be %y.%m.%d or %d.%m.%y; check which is right",
		},
		{"creationDate", []any{"0026-12-13"}, ""},
		{"created", []any{int64(202612131612)}, "%Y%m%d%H%M 2026-12-13"},
		{"created", []any{int64(20261213161200)}, "%Y%m%d%H%M%S 2026-12-13"},
		{"created", []any{int64(261213161200)}, ""},
		{"created", []any{int64(1312261612), "1412261612", 1512261612.0}, ""},
		{"created", []any{int64(1261213161200), int64(1261214161200), int64(1261215161200)}, ""},
		{"created", []any{46369.675}, ""},
		{"created", []any{int64(179717832099)}, ""},       // hundredths of a second
		{"created", []any{int64(639327751200000000)}, ""}, // .NET ticks
		{"created", []any{int64(134416519200000000)}, ""}, // a Windows file time
	} {
		got := ""
		if group := groupOf(map[string][]any{c.property: c.values}); group.hasTime() {
			best := group.ruleTime()
			oldestDay := best.Oldest.Format(time.DateOnly)
			parts := []string{best.Format, best.Unit, best.Earliest, oldestDay, group.weakness()}
			got = strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
		}
		if got != c.want {
			t.Errorf("%s %v: got %q, want %q", c.property, c.values, got, c.want)
		}
	}
}

// spellings returns an instant as applications store it. It leaves out numbers of which one alone cannot be told from
// an epoch time: those of ten or fourteen digits that begin with the day or the month, and IBM's 1261213161200.
func spellings(at time.Time) (values []any) {
	layouts := strings.Fields(`%y%m%d %d%m%y %m%d%y %Y%m%d %d%m%Y %m%d%Y %Y%m %Y%j %y%j %Y 1%y%m%d %Y%m%d%H %y%m%d%H%M
		%Y%m%d%H%M %d%m%Y%H%M %m%d%Y%H%M %y%m%d%H%M%S %d%m%y%H%M%S %m%d%y%H%M%S %Y%m%d%H%M%S %y%m%d%H%M%S123
		%Y%m%d%H%M%S123 %s %s123 %s123456 %s123456789 %s.5 %y%m%dT%H%M%S %d%m%yT%H%M`)
	for _, year := range []string{"%Y", "%y", "0%y", "00%y", "1%y", "  %y", "-%y", "+%y"} {
		for _, layout := range append([]string{"%Y-%m-%d", "%Y-%m-%dT%H:%M:%SZ"}, timeFormats...) {
			layout = strings.Replace(layout, "%Y", year, 1)
			if layout != "1%y%m%d%H%M%S" {
				layouts = append(layouts, layout)
			}
		}
	}
	for _, layout := range layouts {
		text := timefmt.Format(at, layout)
		values = append(values, text)
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			values = append(values, n)
		}
	}
	seconds := at.Unix()
	serialDay := float64(seconds)/86400 + 25569 // as in a spreadsheet
	ticks := (seconds + 62135596800) * 1e7      // as in .NET
	fileTime := (seconds + 11644473600) * 1e7   // as in Windows
	withoutCentury := format.Temporal{Kind: format.DateTime, At: at.AddDate(-2000, 0, 0)}
	return append(values, serialDay, int64(serialDay), seconds/86400, ticks, fileTime, withoutCentury)
}

func TestNoRecentTimeReadsAsAncient(t *testing.T) {
	rules := []config.Rule{{}}
	for _, layout := range timeFormats {
		rules = append(rules, config.Rule{Format: layout})
	}
	for _, unit := range earlyUnits {
		rules = append(rules, config.Rule{Unit: unit, Earliest: earlyYear})
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 20 {
		at := time.Date(2024, time.January, 1, 0, 0, random.IntN(7*365*86400), 0, time.UTC)
		limit := at.AddDate(-1, 0, 0) // Exchanging day and month moves a time by less than a year.
		values := spellings(at)
		for _, rule := range rules {
			reader := rule.Reader(time.UTC)
			for _, value := range values {
				if got, _, ok := reader.Read(neo4jdb.TimeValue(value)); ok && got.Before(limit) {
					t.Fatalf("%v, stored as %#v, reads as %v by %+v", at, value, got, reader)
				}
			}
		}
	}
}

func TestATwoDigitYearIsReadRightOrDoubted(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, layout := range twoDigitYearFormats {
		for range 5 {
			first := time.Date(2020, time.January, 1+random.IntN(2500), 0, 0, 0, 0, time.UTC)
			var values []any
			for i := range 1 + random.IntN(40) {
				values = append(values, timefmt.Format(first.AddDate(0, 0, i), layout))
			}
			group := groupOf(map[string][]any{"createdAt": values})
			if !group.hasTime() || (group.weakness() == "" && !group.ruleTime().Oldest.Equal(first)) {
				t.Fatalf("%v, stored by %s, gives %+v", values, layout, group.Times)
			}
		}
	}
}

func TestTimesAreOrderedByNameAndPresence(t *testing.T) {
	days := []any{"2020-01-01", "2020-01-02", "2020-01-03"}
	group := groupOf(map[string][]any{
		"birthDate": days, "updated_at": days, "orderDate": days, "CREATED_ON": days, "placedAt": days[:1], "x": days,
	})
	var got []string
	for _, found := range group.Times {
		got = append(got, found.Property)
	}
	if want := "CREATED_ON orderDate x updated_at birthDate placedAt"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
