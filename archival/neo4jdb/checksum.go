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

// Checksum reads the whole graph, in parallel windows. The result is valid only if nothing writes meanwhile.
func (db *Database) Checksum(ctx context.Context) (format.Checksum, error) {
	limit, err := db.NodeIDLimit(ctx)
	if err != nil {
		return format.Checksum{}, err
	}

	var whole format.Checksum
	var mutex sync.Mutex // guards whole
	workers, workCtx := errgroup.WithContext(ctx)
	workers.SetLimit(min(runtime.GOMAXPROCS(0)+1, maxChecksumWorkers))
	sumWindows := func(windows Cutter, addWindow windowSummer) error {
		for !windows.Done() && workCtx.Err() == nil {
			window, err := windows.Next(workCtx, checksumWindowSize)
			if err != nil {
				return err
			}
			workers.Go(func() error {
				sum, err := checksumOfWindow(workCtx, window, addWindow)
				mutex.Lock()
				defer mutex.Unlock()
				whole.Merge(sum)
				return err
			})
		}
		return nil
	}
	nodesErr := sumWindows(NodeWindows(Cursor{}, limit), db.sumNodes)
	relationshipsErr := sumWindows(db.RelationshipWindows(Cursor{}, limit), db.sumRelationships)
	// If ctx ended between two windows, no worker has failed, and yet the sum is incomplete.
	if err := cmp.Or(workers.Wait(), nodesErr, relationshipsErr, context.Cause(ctx)); err != nil {
		return format.Checksum{}, fmt.Errorf("read the graph back: %w", err)
	}
	return whole, nil
}

// A windowSummer adds the entities of a window to a checksum.
type windowSummer func(ctx context.Context, window Window, sum *format.Checksum) error

func checksumOfWindow(ctx context.Context, window Window, addWindow windowSummer) (sum format.Checksum, err error) {
	err = Retry(ctx, func() error {
		sum = format.Checksum{}
		return addWindow(ctx, window, &sum)
	})
	return sum, err
}

func (db *Database) sumNodes(ctx context.Context, window Window, sum *format.Checksum) error {
	query := packQuery{
		ids:            window.nodeIDs(),
		match:          matchNodesInPack,
		columns:        "id(n), labels(n), properties(n)",
		withProperties: true,
	}
	return db.readByID(ctx, db.read, query, func(row []any) error {
		content, err := nodeFrom(row[1], row[2]).Content()
		sum.AddNode(as[int64](row[0]), content.Digest())
		return err
	})
}

func (db *Database) sumRelationships(ctx context.Context, window Window, sum *format.Checksum) error {
	query := relationshipQuery{columns: "id(a), id(b), type(r), properties(r)", withProperties: true}
	return db.readRelationshipsIn(ctx, db.read, window, query, func(row []any) error {
		content, err := relationshipFrom(row[2], row[3]).Content()
		sum.AddRelationship(as[int64](row[0]), as[int64](row[1]), content)
		return err
	})
}
