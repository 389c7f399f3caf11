package when_test

import (
	"flag"
	"os"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// The property tests are seeded, unless the command line says otherwise.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	time.Local = zone("Pacific/Kiritimati") // any use of the host's zone shows
	os.Exit(m.Run())
}

func zone(name string) *time.Location {
	location, err := time.LoadLocation(name)
	if err != nil {
		panic(err)
	}
	return location
}

func at(text string) time.Time {
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		panic(err)
	}
	return t
}

var (
	amsterdam = zone("Europe/Amsterdam")
	// oddZones have clock changes at midnight or of half an hour, and offsets that are no whole hours.
	oddZones = []*time.Location{
		time.UTC, amsterdam, zone("America/Sao_Paulo"), zone("America/Havana"), zone("Asia/Beirut"),
		zone("Australia/Lord_Howe"), zone("Asia/Kathmandu"), zone("America/New_York"),
	}
)

// drawInstant draws from the years 1900 to 2300.
func drawInstant(t *rapid.T, label string) time.Time {
	seconds := rapid.Int64Range(-2208988800, 10413792000).Draw(t, label)
	nanoseconds := rapid.Int64Range(0, 999_999_999).Draw(t, "nanos")
	return time.Unix(seconds, nanoseconds).UTC()
}
