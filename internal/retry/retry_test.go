package retry

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

var errAway = errors.New("the server is away")

func isAway(err error) bool { return errors.Is(err, errAway) }

var policy = Policy{Timeout: Timeout, IsPassing: isAway, IsOutage: func(error) bool { return false }}

// An outage is a span of time, counted from the first attempt.
type outage struct{ from, length time.Duration }

// readThrough reads for ten minutes, a step a second, and starts over after each outage.
func readThrough(ctx context.Context, outages []outage) error {
	began := time.Now()
	return policy.Do(ctx, func() error {
		for step := range int64(600) {
			for _, o := range outages {
				if since := time.Since(began) - o.from; since >= 0 && since < o.length {
					return AfterProgress(step, errAway)
				}
			}
			time.Sleep(time.Second)
		}
		return nil
	})
}

func TestEachOutageHasTheWholeTimeout(t *testing.T) {
	const minute = time.Minute
	var manyOutages []outage
	var end time.Duration
	for i := range 3 * maxSetbacks {
		attempt := time.Duration(i+1) * 10 * time.Second // Each gets further than the one before.
		manyOutages = append(manyOutages, outage{from: end + attempt, length: minute})
		end += attempt + minute
	}
	tests := map[string]struct {
		outages []outage
		want    error
	}{
		"one":                           {[]outage{{minute, 80 * time.Second}}, nil},
		"one that is too long":          {[]outage{{minute, 100 * time.Second}}, errAway},
		"a second, further on":          {[]outage{{minute, minute}, {8 * minute, 80 * time.Second}}, nil},
		"a second, sooner in its read":  {[]outage{{8 * minute, minute}, {11 * minute, 80 * time.Second}}, nil},
		"a second that is too long":     {[]outage{{minute, minute}, {8 * minute, 100 * time.Second}}, errAway},
		"many, with headway in between": {manyOutages, nil},
	}
	for name, test := range tests {
		synctest.Test(t, func(t *testing.T) {
			if err := readThrough(t.Context(), test.outages); !errors.Is(err, test.want) {
				t.Errorf("%s: got %v, want %v", name, err, test.want)
			}
		})
	}
}

func TestAReadThatAlwaysFailsAtOnePlaceEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		err := policy.Do(t.Context(), func() error { return AfterProgress(7, errAway) })
		if took := time.Since(began); !isAway(err) || took < Timeout || took > Timeout+10*time.Second {
			t.Errorf("got %v after %s", err, took)
		}
	})
}

func TestALastingFailureIsNotRepeated(t *testing.T) {
	lasting := errors.New("refused")
	attempts := 0
	err := policy.Do(t.Context(), func() error {
		attempts++
		return AfterProgress(7, lasting)
	})
	if !errors.Is(err, lasting) || attempts != 1 {
		t.Errorf("got %v after %d attempts", err, attempts)
	}
}

func TestProgressKeepsTheHintApart(t *testing.T) {
	parts := usererror.From(AfterProgress(7, usererror.New("it is away", "start it")))
	if parts.Cause != "it is away" || parts.Hint != "start it" {
		t.Errorf("got %+v", parts)
	}
}
