package ui

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// A memo keeps a value for a moment, and lets callers that come together share one reading.
type memo[T any] struct {
	reading singleflight.Group
	latest  atomic.Pointer[dated[T]]
}

type dated[T any] struct {
	value T
	at    time.Time
}

// get returns the value, read again if it is older than life. With an error comes the last value that was read.
func (m *memo[T]) get(ctx context.Context, life time.Duration, read func(context.Context) (T, error)) (value T, err error) {
	if latest := m.latest.Load(); latest == nil || time.Since(latest.at) >= life {
		_, err, _ = m.reading.Do("", func() (any, error) {
			ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), answerLimit, errSlow)
			defer cancel()
			value, err := read(ctx)
			if err == nil {
				m.latest.Store(&dated[T]{value, time.Now()})
			}
			return nil, err
		})
	}
	if latest := m.latest.Load(); latest != nil {
		value = latest.value
	}
	return value, err
}

// A coverageMemo keeps open pages from counting the whole archive over and over while a run writes to it.
type coverageMemo struct{ memo[rangeread.Coverage] }

func (m *coverageMemo) read(ctx context.Context, archive archival.Archive, zone *time.Location) (rangeread.Coverage, error) {
	life := 5 * time.Second
	if latest := m.latest.Load(); latest != nil && latest.value.Oldest.IsZero() {
		life = 0
	}
	return m.get(ctx, life, func(ctx context.Context) (rangeread.Coverage, error) {
		return rangeread.ReadCoverage(ctx, archive, zone)
	})
}
