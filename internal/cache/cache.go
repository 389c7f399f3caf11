// Package cache keeps values for a moment, and lets concurrent callers share one load of them.
package cache

import (
	"context"
	"maps"
	"sync"
	"time"
)

// unusedFor is how long a value is kept after its last use.
const unusedFor = 24 * time.Hour

// minSweepSize spares a small cache the search for unused values.
const minSweepSize = 1000

// A Cache holds a value for each key. The zero Cache is ready, and safe for concurrent use.
type Cache[T any] struct {
	mutex     sync.Mutex
	entries   map[string]*entry[T]
	sweepSize int // the number of entries at which the unused ones are dropped
}

type entry[T any] struct {
	value    T
	hasValue bool
	loaded   time.Time // when the load of value began; zero if value is outdated
	used     time.Time
	loading  *load[T]
}

// A load is one call of a Loader. Its other fields are set once done is closed.
type load[T any] struct {
	done  chan struct{}
	value T
	err   error
}

// A Loader fetches a value. It must limit its own time, since other callers may wait for it after the first has gone.
type Loader[T any] func(context.Context) (T, error)

// Get returns the value of a key, which it loads again if it is older than maxAge. If that fails, it returns the error
// together with the last value that was loaded, if any.
func (c *Cache[T]) Get(ctx context.Context, key string, maxAge time.Duration, loader Loader[T]) (T, error) {
	c.mutex.Lock()
	e := c.entryOf(key)
	last := e.value
	if time.Since(e.loaded) < maxAge {
		c.mutex.Unlock()
		return last, nil
	}
	if e.loading == nil {
		e.loading = &load[T]{done: make(chan struct{})}
		go c.run(context.WithoutCancel(ctx), key, e, e.loading, loader)
	}
	loading := e.loading
	c.mutex.Unlock()

	select {
	case <-ctx.Done():
		return last, context.Cause(ctx)
	case <-loading.done:
	}
	if loading.err != nil {
		return last, loading.err
	}
	return loading.value, nil
}

// Outdate makes the next Get load anew. It does not share a load that has already begun.
func (c *Cache[T]) Outdate(key string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if e, known := c.entries[key]; known {
		e.loaded = time.Time{}
		e.loading = nil
	}
}

func (c *Cache[T]) run(ctx context.Context, key string, e *entry[T], loading *load[T], loader Loader[T]) {
	defer close(loading.done)
	began := time.Now()
	loading.value, loading.err = loader(ctx)

	c.mutex.Lock()
	defer c.mutex.Unlock()
	if e.loading != loading {
		return // It was outdated meanwhile.
	}
	e.loading = nil
	if loading.err == nil {
		e.value = loading.value
		e.hasValue = true
		e.loaded = began
	}
	if !e.hasValue {
		delete(c.entries, key) // Keys that are made up then take no memory.
	}
}

// entryOf adds the entry if there is none. The caller holds the mutex.
func (c *Cache[T]) entryOf(key string) *entry[T] {
	if c.entries == nil {
		c.entries = map[string]*entry[T]{}
	}
	if len(c.entries) > max(c.sweepSize, minSweepSize) {
		maps.DeleteFunc(c.entries, func(_ string, e *entry[T]) bool { return time.Since(e.used) > unusedFor })
		c.sweepSize = 2 * len(c.entries)
	}
	if c.entries[key] == nil {
		c.entries[key] = &entry[T]{}
	}
	c.entries[key].used = time.Now()
	return c.entries[key]
}
