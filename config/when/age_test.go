package when_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/coldgraph/coldgraph/config/when"
)

func TestParseAge(t *testing.T) {
	for text, want := range map[string]string{
		"90s": "90s", "45min": "45min", "36h": "36h", "90d": "90d",
		"6w": "6w", "18mo": "18mo", "2y": "2y", "292y": "292y",
		"90": "90d", "0": "0d", "0s": "0s", "010": "10d",
		" 90  Days ": "90d", "1 year": "1y", "3 months": "3mo", "5 minutes": "5min",
	} {
		if got, err := when.ParseAge(text); err != nil || got.String() != want || got.IsZero() {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"3m": "3min for minutes or 3mo", "3M": "ambiguous", "": "not an age", "-1d": "not an age", "1.5y": "not an age",
		"1h30min": "not an age", "2023-01-01": "not an age", "5ms": "unknown unit",
		"293y": "too long", "106752": "too long", "9223372037s": "too long", "99999999999999999999s": "too long",
	} {
		if got, err := when.ParseAge(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v; want an error with %q", text, got, err, want)
		}
	}
}

func TestAgeCounts(t *testing.T) {
	for _, c := range []struct{ age, from, before, after string }{
		{"1mo", "2024-03-31T12:00:00+02:00", "2024-02-29T12:00:00+01:00", "2024-04-30T12:00:00+02:00"},
		{"1y", "2024-02-29T00:30:00+01:00", "2023-02-28T00:30:00+01:00", "2025-02-28T00:30:00+01:00"},
		{"18mo", "2024-08-31T00:00:00+02:00", "2023-02-28T00:00:00+01:00", "2026-02-28T00:00:00+01:00"},
		{"1d", "2024-03-31T12:00:00+02:00", "2024-03-30T11:00:00+01:00", "2024-04-01T12:00:00+02:00"},
		{"90s", "2024-01-01T00:00:00Z", "2023-12-31T23:58:30Z", "2024-01-01T00:01:30Z"},
		{"0", "2024-01-01T00:00:00Z", "2024-01-01T00:00:00Z", "2024-01-01T00:00:00Z"},
	} {
		age := when.MustAge(c.age)
		from := at(c.from).In(amsterdam)
		before := age.Before(from)
		after := age.After(from)
		if !before.Equal(at(c.before)) || !after.Equal(at(c.after)) {
			t.Errorf("%s around %s: got %v and %v", c.age, c.from, before, after)
		}
	}
}

func TestAgeInJSON(t *testing.T) {
	ages := [...]when.Age{{}, when.MustAge("0"), when.MustAge("18 months")}
	text, err := json.Marshal(ages)
	if err != nil || string(text) != `["","0d","18mo"]` {
		t.Fatalf("got %s, %v", text, err)
	}
	var again [3]when.Age
	if err := json.Unmarshal(text, &again); err != nil || again != ages {
		t.Errorf("got %v, %v", again, err)
	}
}

func TestLongerAgesReachFurther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(0, 280).Draw(t, "count")
		unit := rapid.SampledFrom([]string{"s", "min", "h", "d", "w", "mo", "y"}).Draw(t, "unit")
		age := when.MustAge(fmt.Sprint(count, unit))
		longer := when.MustAge(fmt.Sprint(count+1, unit))
		now := drawInstant(t, "now").In(rapid.SampledFrom(oddZones).Draw(t, "zone"))
		if !longer.Before(now).Before(age.Before(now)) || !longer.After(now).After(age.After(now)) {
			t.Fatalf("%v does not reach further than %v", longer, age)
		}
		if drift := (now.Sub(age.Before(now)) - age.Duration()).Abs(); drift > 5*24*time.Hour {
			t.Fatalf("Duration of %v is off by %v", age, drift)
		}
	})
}

func FuzzParseAge(f *testing.F) {
	for _, seed := range []string{"90", "3m", "18 months", "292y", "9223372036s"} {
		f.Add(seed)
	}
	now := at("2024-03-31T12:00:00Z")
	f.Fuzz(func(t *testing.T, text string) {
		age, err := when.ParseAge(text)
		if err != nil {
			return
		}
		comesBack := when.MustAge(age.String()) == age
		negative := age.Duration() < 0 || age.Before(now).After(now) || age.After(now).Before(now)
		if !comesBack || negative {
			t.Fatalf("%q gave %v, from %v to %v", text, age, age.Before(now), age.After(now))
		}
	})
}
