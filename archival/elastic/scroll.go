package elastic

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"
)

// scroll fetches each page while visit has the one before.
func (a *Archive) scroll(ctx context.Context, index string, query object, visit func([]Hit) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pages := make(chan []Hit)
	var failure error
	go func() {
		defer close(pages)
		failure = a.fetchPages(ctx, index, query, pages)
	}()
	var refused error
	for hits := range pages {
		if refused != nil {
			continue
		}
		if refused = visit(hits); refused != nil {
			cancel()
		}
	}
	return cmp.Or(refused, failure)
}

func (a *Archive) fetchPages(ctx context.Context, index string, query object, pages chan<- []Hit) error {
	first := searchRequest(index, with(query, object{"sort": "_doc"}))
	first.Scroll = scrollLife
	var next esapi.Request = first
	var id string
	defer func() { a.clearScroll(ctx, id) }()
	for seen, total := int64(0), int64(-1); seen != total; {
		answer, err := a.once(ctx, next)
		if err == nil {
			id = strings.Clone(answer.Get("_scroll_id").Str)
			err = a.whole(answer)
		}
		hits, stated := hitsOf(answer)
		if total < 0 {
			total = stated
		}
		if seen += int64(len(hits)); err == nil && (seen > total || (seen < total && len(hits) == 0)) {
			err = partialError(fmt.Sprintf("%d of %d documents came", seen, total))
		}
		if err != nil {
			return fmt.Errorf("read %s: %w", index, err)
		}
		pages <- hits
		next = esapi.ScrollRequest{Body: jsonBody(object{"scroll_id": id}), Scroll: scrollLife, RestTotalHitsAsInt: new(true)}
	}
	return nil
}

// clearScroll is a courtesy: a scroll that is left open expires.
func (a *Archive) clearScroll(ctx context.Context, id string) {
	if id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = a.once(ctx, esapi.ClearScrollRequest{Body: jsonBody(object{"scroll_id": id})})
}
