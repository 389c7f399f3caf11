package neo4jdb

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival/format"
)

const checksumWindow = 25_000

// Checksum reads the whole graph, in parallel windows of ids. Nobody may be writing to it.
func (db *Database) Checksum(ctx context.Context) (format.Checksum, error) {
	nodes, err := db.IDLimit(ctx, format.KindDueNode)
	if err != nil {
		return format.Checksum{}, err
	}
	relationships, err := db.IDLimit(ctx, format.KindRelationship)
	if err != nil {
		return format.Checksum{}, err
	}
	var whole format.Checksum
	var merging sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0)+1, 8))
	sum := func(limit int64, match, row string, add func(*format.Checksum, []any) error) {
		for low := int64(0); low < limit && ctx.Err() == nil; low += checksumWindow {
			group.Go(func() error {
				var part format.Checksum
				err := Retry(ctx, func() error {
					part = format.Checksum{}
					window := Window{low, min(low+checksumWindow, limit)}
					return db.seek(ctx, db.read, window.packs, query{match, row, nil, WithProperties}, func(row []any) error { return add(&part, row) })
				})
				merging.Lock()
				defer merging.Unlock()
				whole.Merge(part)
				return err
			})
		}
	}
	sum(nodes, nodesInPack, "id(n), labels(n), properties(n)", func(part *format.Checksum, row []any) error {
		content, err := nodeFrom(row[1], row[2]).Content()
		part.AddNode(as[int64](row[0]), content.Digest())
		return err
	})
	sum(relationships, linksInPack, "id(a), id(b), type(r), properties(r)", func(part *format.Checksum, row []any) error {
		content, err := format.Relationship{Type: as[string](row[2]), Properties: propertiesFrom(row[3])}.Content()
		part.AddRelationship(as[int64](row[0]), as[int64](row[1]), content)
		return err
	})
	if err := group.Wait(); err != nil {
		return format.Checksum{}, fmt.Errorf("read the graph back: %w", err)
	}
	return whole, nil
}
