package ui

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// coverageMaxAge keeps open pages from counting the whole archive over and over while a run writes to it.
const coverageMaxAge = 5 * time.Second

// A cache keeps one value for a moment, and lets concurrent callers share one load of it.
type cache[T any] struct {
	loading singleflight.Group
	latest  atomic.Pointer[cacheEntry[T]]
}

type cacheEntry[T any] struct {
	value  T
	loaded time.Time
}

// get returns the value, which it loads again if it is older than maxAge. If that fails, it returns the error together
// with the last value that was loaded, if any.
func (c *cache[T]) get(ctx context.Context, maxAge time.Duration, load func(context.Context) (T, error)) (T, error) {
	if entry := c.latest.Load(); entry != nil && time.Since(entry.loaded) < maxAge {
		return entry.value, nil
	}
	_, err, _ := c.loading.Do("", func() (any, error) { return nil, c.reload(ctx, load) })
	var value T
	if entry := c.latest.Load(); entry != nil {
		value = entry.value
	}
	return value, err
}

// reload outlasts the request that started it, since other requests may be waiting for the result.
func (c *cache[T]) reload(ctx context.Context, load func(context.Context) (T, error)) error {
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), requestTimeout, errTimeout)
	defer cancel()
	value, err := load(ctx)
	if err != nil {
		return err
	}
	c.latest.Store(&cacheEntry[T]{value: value, loaded: time.Now()})
	return nil
}

// cachedCoverage returns what the archive holds. An empty archive is counted anew, so that its first data show at once.
func (s *Site) cachedCoverage(ctx context.Context, archive archival.Archive) (rangeread.Coverage, error) {
	maxAge := coverageMaxAge
	if entry := s.coverageCache.latest.Load(); entry != nil && entry.value.Oldest.IsZero() {
		maxAge = 0
	}
	return s.coverageCache.get(ctx, maxAge, func(ctx context.Context) (rangeread.Coverage, error) {
		return rangeread.ReadCoverage(ctx, archive, s.Zone)
	})
}
