package audit

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/sleep"
)

const (
	// gatherTime is how long entries wait for others, so that a busy gateway makes few requests.
	gatherTime = 100 * time.Millisecond
	// A queue takes no more entries while its oldest has waited for maxLag, or while it holds maxQueuedBytes.
	maxLag         = time.Second
	maxQueuedBytes = 4 << 20
	// entryOverhead is roughly the size of an entry without its query.
	entryOverhead = 400

	retryInterval = 500 * time.Millisecond
)

// ErrBehind says that a Queue could not take an entry, because the archive does not take the earlier ones.
var ErrBehind = errors.New("the access log cannot be written")

// A Queue stores entries in the background, so that a query does not wait for Elasticsearch. It holds up its callers
// as soon as it falls behind, so a process that is killed loses at most the entries of its last second of work.
type Queue struct {
	connect func(context.Context) (archival.Archive, error)
	added   chan struct{}

	mutex   sync.Mutex
	entries []archival.LogEntry // oldest first, including those that are being stored
	bytes   int
	stored  chan struct{} // is closed and replaced whenever entries have left the queue
}

// NewQueue returns a queue that stores nothing until Run is called.
func NewQueue(connect func(context.Context) (archival.Archive, error)) *Queue {
	return &Queue{connect: connect, added: make(chan struct{}, 1), stored: make(chan struct{})}
}

// Add queues an entry. If the queue is behind, it waits for a while, and then fails with ErrBehind.
func (q *Queue) Add(ctx context.Context, entry Entry) error {
	stored, added := q.tryAdd(entry)
	if added {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, writeTimeout, ErrBehind)
	defer cancel()
	for !added {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-stored:
			stored, added = q.tryAdd(entry)
		}
	}
	return nil
}

// tryAdd queues an entry, or else returns a channel that is closed when there may be room.
func (q *Queue) tryAdd(entry Entry) (stored <-chan struct{}, added bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if len(q.entries) > 0 && (q.bytes >= maxQueuedBytes || time.Since(q.entries[0].At) > maxLag) {
		return q.stored, false
	}
	q.entries = append(q.entries, entry.stamped())
	q.bytes += entryOverhead + len(entry.Query)
	select {
	case q.added <- struct{}{}:
	default:
	}
	return nil, true
}

// Run stores entries until ctx ends. What it then cannot store in one more attempt goes to the process's own log.
func (q *Queue) Run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-q.added:
			_ = sleep.For(ctx, gatherTime)
			q.flushPatiently(ctx)
		}
	}
	if err := q.flush(context.WithoutCancel(ctx)); err != nil {
		unstored, _ := q.contents()
		for _, entry := range unstored {
			reportUnstored(entry.Body.(Entry), err)
		}
	}
}

// flushPatiently repeats flush until it succeeds or ctx ends.
func (q *Queue) flushPatiently(ctx context.Context) {
	err := q.flush(ctx)
	if err != nil && ctx.Err() == nil {
		slog.Error("the gateway refuses queries until the access log can be written", "error", err)
	}
	for err != nil && sleep.For(ctx, retryInterval) == nil {
		err = q.flush(ctx)
	}
}

func (q *Queue) contents() (entries []archival.LogEntry, bytes int) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.entries, q.bytes
}

// flush stores what is queued now.
func (q *Queue) flush(ctx context.Context) error {
	batch, bytes := q.contents()
	if len(batch) == 0 {
		return nil
	}
	archive, err := q.connect(ctx)
	if err != nil {
		return err
	}
	if err := store(ctx, archive, batch); err != nil {
		return err
	}
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.entries = q.entries[len(batch):]
	q.bytes -= bytes
	close(q.stored)
	q.stored = make(chan struct{})
	return nil
}
