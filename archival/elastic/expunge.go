package elastic

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/internal/sleep"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

const (
	// historyTimeout is how long Expunge waits for a shard to give up its history. The server looks every 30 seconds.
	historyTimeout = 5 * time.Minute
	historyPoll    = time.Second
)

// Expunge has the server drop deleted documents from its disks.
//
// A deletion only marks a document. Even a forced merge keeps it while a retention lease of the shard reaches back to
// that deletion, for a replica that may need to catch up. So this waits for the leases, and merges then.
func (a *Archive) Expunge(ctx context.Context, indices []string) error {
	writes := make([]map[string]int64, len(indices))
	for i, index := range indices {
		var err error
		if writes[i], err = a.prepareExpunge(ctx, index); err != nil {
			return usererror.Wrap("drop deleted documents from "+index, err)
		}
	}
	for i, index := range indices {
		err := a.awaitHistory(ctx, index, writes[i])
		if err == nil {
			err = a.mergeDeletions(ctx, index)
		}
		if err != nil {
			return usererror.Wrap("drop deleted documents from "+index, err)
		}
	}
	return nil
}

// prepareExpunge returns how many writes each shard of an index has had.
func (a *Archive) prepareExpunge(ctx context.Context, index string) (map[string]int64, error) {
	// By default a merge passes over a segment of which less than a tenth is deleted.
	settings := object{"index.merge.policy.expunge_deletes_allowed": 0}
	if a.Server.retainsTranslog() {
		settings["index.translog.retention.size"] = "0b"
	}
	_, err := a.call(ctx, func() esapi.Request {
		return esapi.IndicesPutSettingsRequest{Index: []string{index}, Body: jsonBody(settings)}
	})
	if err != nil {
		return nil, err
	}
	// A lease moves no further than the last commit.
	if err := a.flush(ctx, index); err != nil {
		return nil, err
	}

	shards, err := a.shardCopies(ctx, index)
	writes := make(map[string]int64, len(shards))
	for shard, copies := range shards {
		for _, shardCopy := range copies.Array() {
			writes[shard] = max(writes[shard], shardCopy.Get("seq_no.max_seq_no").Int()+1)
		}
	}
	return writes, err
}

// awaitHistory waits until no copy of a shard retains one of its first so many writes.
func (a *Archive) awaitHistory(ctx context.Context, index string, writes map[string]int64) error {
	deadline := time.Now().Add(historyTimeout)
	for {
		shards, err := a.shardCopies(ctx, index)
		if err != nil {
			return err
		}
		lease := laggingLease(shards, writes)
		if !lease.Exists() {
			return nil
		}
		if time.Now().After(deadline) {
			cause := fmt.Sprintf("Elasticsearch keeps them for the retention lease %s", lease.Get("id").Str)
			return usererror.New(cause, "bring back the node or the follower that it is for, "+
				"or wait until it lapses, which takes 12 hours by default; then run the same command")
		}
		if err := sleep.For(ctx, historyPoll); err != nil {
			return err
		}
	}
}

// laggingLease returns a retention lease that reaches back into the first so many writes of its shard, if there is one.
func laggingLease(shards map[string]gjson.Result, writes map[string]int64) gjson.Result {
	for shard, copies := range shards {
		leases := copies.Get("#.retention_leases.leases|@flatten").Array()
		lags := func(lease gjson.Result) bool { return lease.Get("retaining_seq_no").Int() < writes[shard] }
		if i := slices.IndexFunc(leases, lags); i >= 0 {
			return leases[i]
		}
	}
	return gjson.Result{}
}

// shardCopies returns the statistics of the primary and the replicas of each shard, by the shard's number.
func (a *Archive) shardCopies(ctx context.Context, index string) (map[string]gjson.Result, error) {
	answer, err := a.onEveryShard(ctx, esapi.IndicesStatsRequest{
		Index:  []string{index},
		Metric: []string{"docs"},
		Level:  "shards",
	})
	return answer.Get("indices.*.shards").Map(), err
}

// mergeDeletions writes anew each segment that has a deleted document. The old files go once neither the last commit
// nor a search uses them.
func (a *Archive) mergeDeletions(ctx context.Context, index string) error {
	if err := a.flush(ctx, index); err != nil {
		return err
	}
	merge := esapi.IndicesForcemergeRequest{Index: []string{index}, OnlyExpungeDeletes: new(true)}
	for {
		began := time.Now()
		_, err := a.onEveryShard(ctx, merge)
		if err == nil {
			break
		}
		// A merge that outlasts its request goes on, and the next request waits for it.
		if !Transient(err) || time.Since(began) < requestTimeout || a.Ping(ctx) != nil {
			return err
		}
	}
	if err := a.refresh(ctx, index); err != nil {
		return err
	}
	return a.flush(ctx, index)
}

// flush commits an index, which also lets the server drop its translog.
func (a *Archive) flush(ctx context.Context, index string) error {
	_, err := a.onEveryShard(ctx, esapi.IndicesFlushRequest{Index: []string{index}, Force: new(true)})
	return err
}

// onEveryShard sends a request without a body until no shard fails at it. The server answers 200 even if some did.
func (a *Archive) onEveryShard(ctx context.Context, request esapi.Request) (answer gjson.Result, err error) {
	err = withRetries(ctx, func() error {
		answer, err = a.once(ctx, request)
		if failed := answer.Get("_shards.failed").Int(); failed > 0 {
			return partialError(fmt.Sprintf("%d shards failed", failed))
		}
		return err
	})
	return answer, err
}
