package cache

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A counter is a source whose value is the number of its loads. Each takes a second.
type counter struct {
	loads atomic.Int64
	err   error
}

func (c *counter) load(context.Context) (int64, error) {
	value := c.loads.Add(1)
	time.Sleep(time.Second)
	return value, c.err
}

func (c *counter) require(t *testing.T, values *Cache[int64], want int64) {
	t.Helper()
	if got, err := values.Get(t.Context(), "key", time.Minute, c.load); got != want || !errors.Is(err, c.err) {
		t.Errorf("got %d and the error %v, want %d", got, err, want)
	}
}

func TestCallersShareALoadUntilItIsOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var values Cache[int64]
		var source counter
		var callers sync.WaitGroup
		for range 10 {
			callers.Go(func() { source.require(t, &values, 1) })
		}
		callers.Wait()
		source.require(t, &values, 1)
		time.Sleep(time.Minute)
		source.require(t, &values, 2)

		time.Sleep(time.Minute)
		source.err = errors.New("down")
		source.require(t, &values, 2)
	})
}

func TestALoadFromBeforeAChangeIsNotKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var values Cache[int64]
		var source counter
		var first sync.WaitGroup
		first.Go(func() { source.require(t, &values, 1) })
		synctest.Wait()
		values.Outdate("key")
		source.require(t, &values, 2)
		first.Wait()
		source.require(t, &values, 2)
	})
}

func TestAKeyThatFailsTakesNoMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var values Cache[int64]
		source := counter{err: errors.New("not found")}
		source.require(t, &values, 0)
		if len(values.entries) > 0 {
			t.Errorf("the cache holds %v", values.entries)
		}
	})
}
