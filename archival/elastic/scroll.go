package elastic

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"github.com/coldgraph/coldgraph/internal/retry"
)

// scrollKeepAlive is how long the server keeps a scroll between two pages.
const scrollKeepAlive = 5 * time.Minute

// scroll passes visit every hit of a query, a page at a time, or fails. It fetches each page while visit has the one
// before. It does not retry, because a page cannot be asked for twice: after a Transient error, start over.
func (a *Archive) scroll(ctx context.Context, index string, query object, visit func([]searchHit) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pages := make(chan []searchHit)
	var fetchErr error
	go func() {
		defer close(pages)
		fetchErr = a.fetchPages(ctx, index, query, pages)
	}()

	var visitErr error
	for hits := range pages {
		if visitErr != nil {
			continue // drains the channel, so that fetchPages can end
		}
		visitErr = visit(hits)
		if visitErr != nil {
			cancel()
		}
	}
	return cmp.Or(visitErr, fetchErr)
}

// fetchPages sends pages until it has as many hits as the first answer announced, and fails on any other number.
func (a *Archive) fetchPages(ctx context.Context, index string, query object, pages chan<- []searchHit) error {
	var scrollID string
	defer func() { a.clearScroll(ctx, scrollID) }()
	fetch := func(request esapi.Request) (hits []searchHit, total int64, err error) {
		answer, err := a.once(ctx, request)
		if err != nil {
			return nil, 0, err
		}
		scrollID = strings.Clone(answer.Get("_scroll_id").Str)
		hits, total = hitsOf(answer)
		return hits, total, a.checkComplete(answer)
	}

	first := a.searchRequest(index, with(query, object{"sort": "_doc"}))
	first.Scroll = scrollKeepAlive
	hits, total, err := fetch(first)
	var seen int64
	for err == nil {
		seen += int64(len(hits))
		endedEarly := seen < total && len(hits) == 0
		if endedEarly || seen > total {
			err = partialError(fmt.Sprintf("%d of %d documents came", seen, total))
			break
		}
		pages <- hits
		if seen == total {
			return nil
		}
		hits, _, err = fetch(nextPageRequest(scrollID))
	}
	return retry.AfterProgress(seen, fmt.Errorf("read %s: %w", index, err))
}

func nextPageRequest(scrollID string) esapi.ScrollRequest {
	return esapi.ScrollRequest{
		Body:               jsonBody(object{"scroll_id": scrollID}),
		Scroll:             scrollKeepAlive,
		RestTotalHitsAsInt: new(true),
	}
}

// clearScroll frees a scroll on the server. It ignores a failure, since a scroll that is left open expires.
func (a *Archive) clearScroll(ctx context.Context, scrollID string) {
	if scrollID == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = a.once(ctx, esapi.ClearScrollRequest{Body: jsonBody(object{"scroll_id": scrollID})})
}
