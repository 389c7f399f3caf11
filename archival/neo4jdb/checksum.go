package neo4jdb

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival/format"
)

const (
	checksumWindowSize = 25_000
	maxChecksumWorkers = 8
)

// Checksum reads the whole graph, in parallel windows of ids. The result is valid only if nothing writes meanwhile.
func (db *Database) Checksum(ctx context.Context) (format.Checksum, error) {
	nodeLimit, err := db.IDLimit(ctx, format.KindNode)
	if err != nil {
		return format.Checksum{}, err
	}
	relationshipLimit, err := db.IDLimit(ctx, format.KindRelationship)
	if err != nil {
		return format.Checksum{}, err
	}

	var whole format.Checksum
	var mutex sync.Mutex // guards whole
	workers, workCtx := errgroup.WithContext(ctx)
	workers.SetLimit(min(runtime.GOMAXPROCS(0)+1, maxChecksumWorkers))
	sumWindows := func(idLimit int64, query checksumQuery) {
		for from := int64(0); from < idLimit && workCtx.Err() == nil; from += checksumWindowSize {
			window := Window{From: from, To: min(from+checksumWindowSize, idLimit)}
			workers.Go(func() error {
				sum, err := db.checksumOfWindow(workCtx, window, query)
				mutex.Lock()
				defer mutex.Unlock()
				whole.Merge(sum)
				return err
			})
		}
	}
	sumWindows(nodeLimit, nodeChecksumQuery)
	sumWindows(relationshipLimit, relationshipChecksumQuery)
	// If ctx ended between two windows, no worker has failed, and yet the sum is incomplete.
	if err := cmp.Or(workers.Wait(), context.Cause(ctx)); err != nil {
		return format.Checksum{}, fmt.Errorf("read the graph back: %w", err)
	}
	return whole, nil
}

// A checksumQuery says how to read the entities of one kind, and how to add one of its rows to a checksum.
type checksumQuery struct {
	match   string
	columns string
	add     func(sum *format.Checksum, row []any) error
}

var nodeChecksumQuery = checksumQuery{
	match:   matchNodesInPack,
	columns: "id(n), labels(n), properties(n)",
	add: func(sum *format.Checksum, row []any) error {
		content, err := nodeFrom(row[1], row[2]).Content()
		sum.AddNode(as[int64](row[0]), content.Digest())
		return err
	},
}

var relationshipChecksumQuery = checksumQuery{
	match:   matchRelationshipsInPack,
	columns: "id(a), id(b), type(r), properties(r)",
	add: func(sum *format.Checksum, row []any) error {
		content, err := relationshipFrom(row[2], row[3]).Content()
		sum.AddRelationship(as[int64](row[0]), as[int64](row[1]), content)
		return err
	},
}

func (db *Database) checksumOfWindow(ctx context.Context, window Window, query checksumQuery) (format.Checksum, error) {
	inWindow := packQuery{ids: window, match: query.match, columns: query.columns, withProperties: true}
	var sum format.Checksum
	err := Retry(ctx, func() error {
		sum = format.Checksum{}
		return db.readByID(ctx, db.read, inWindow, func(row []any) error { return query.add(&sum, row) })
	})
	return sum, err
}
