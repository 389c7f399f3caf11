// Package find tells, from the archive alone, what became of a node.
package find

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// probed is how many of each index's first documents are looked at to learn whether they had a key already.
const probed = 20

// A Search names nodes by a label and the values of some properties.
type Search struct {
	Label  string
	Values map[string]string   // by property, as they were typed
	Keys   map[string][]string // archive.keys
	Limit  int                 // for the nodes, and for each one's versions and relationships
	Scan   bool                // read the whole label even if the properties are a key
	Meter  *progress.Meter
}

// Result is the answer to a Search.
type Result struct {
	Total   int64      `json:"total"`
	Nodes   []*History `json:"nodes"`   // up to the limit, oldest first
	Scanned bool       `json:"scanned"` // the whole label was read
}

// Nodes returns the nodes of which any version fits the search.
func Nodes(ctx context.Context, archive *elastic.Archive, search Search) (*Result, error) {
	if err := archive.CheckHealth(ctx); err != nil {
		return nil, err
	}
	if err := archive.Refresh(ctx); err != nil {
		return nil, err
	}
	indexes, err := archive.Definitions(ctx)
	if err != nil {
		return nil, err
	}
	f := &finder{
		Search: search, archive: archive, keys: runs.Keys(search.Keys, indexes), wanted: wantedOf(search.Values),
		first: map[format.Entity]format.RunID{}, kinds: map[format.RunID]RunKind{},
	}
	found := &Result{Nodes: []*History{}}
	reason, err := f.tryKeys(ctx)
	if found.Scanned = reason != ""; err == nil && found.Scanned {
		slog.Info("reading every node of the label, which is slower than a look-up by key", "because", reason)
		err = f.collect(ctx, f.labelled())
	}
	if err != nil {
		return nil, err
	}
	entities := slices.SortedFunc(maps.Keys(f.first), func(a, b format.Entity) int {
		return cmp.Or(cmp.Compare(f.first[a], f.first[b]), a.Compare(b))
	})
	found.Total = int64(len(entities))
	for _, entity := range entities[:min(len(entities), search.Limit)] {
		history, err := f.history(ctx, entity)
		if err != nil {
			return nil, err
		}
		found.Nodes = append(found.Nodes, history)
	}
	return found, nil
}

type finder struct {
	Search
	archive *elastic.Archive
	keys    format.Keys
	wanted  wanted
	kinds   map[format.RunID]RunKind

	mutex sync.Mutex
	first map[format.Entity]format.RunID // the nodes that fit, and the first run in which each did
}

func (f *finder) labelled() elastic.Filter { return elastic.Terms(elastic.Labels, f.Label) }

// tryKeys looks the node up by its key's hash. It says why, if that is not enough.
func (f *finder) tryKeys(ctx context.Context) (reason string, err error) {
	// Another label's key counts too, since a node with both labels is stored under only one of them.
	usable := slices.DeleteFunc(slices.Clone(f.keys), func(key *format.KeyDefinition) bool {
		return slices.ContainsFunc(key.Properties, func(name string) bool { return f.wanted[name] == nil })
	})
	switch {
	case f.Scan:
		return "--scan asks for it", nil
	case len(usable) == 0:
		return "neither archive.keys nor a uniqueness constraint makes this a key", nil
	}
	var hashes []int64
	for _, key := range usable {
		for _, properties := range f.wanted.combinations(key.Properties) {
			hashes = append(hashes, key.Key(properties).Hash.Term())
		}
	}
	if err := f.collect(ctx, elastic.And(f.labelled(), elastic.Terms(elastic.Key, hashes...))); err != nil {
		return "", err
	}
	if len(f.first) == 0 {
		return "no node is stored under this key, but one may be from before the key existed", nil
	}
	earliest, err := f.archive.Earliest(ctx, f.labelled(), probed)
	for _, hit := range earliest {
		document, _ := hit.Document()
		node, _ := document.Content.Node()
		hasKey := func(key *format.KeyDefinition) bool { return !key.Key(node.Properties).IsZero() }
		storedUnder := func(key *format.KeyDefinition) bool { return key.Key(node.Properties) == document.Key && hasKey(key) }
		if slices.ContainsFunc(usable, hasKey) && !slices.ContainsFunc(usable, storedUnder) {
			return "some nodes were stored before this key existed, or under another", nil
		}
	}
	return "", err
}

// collect reads a selection, and notes the nodes that fit.
func (f *finder) collect(ctx context.Context, filter elastic.Filter) error {
	parts, total, err := pieces(ctx, f.archive, format.KindDueNode, filter, 1)
	if err != nil {
		return err
	}
	f.Meter.Begin("searching", 0, total)
	return inParallel(ctx, parts, func(ctx context.Context, part elastic.Part) error {
		return elastic.Retry(ctx, func() error {
			return f.archive.Read(ctx, part, func(hits []elastic.Hit) error {
				for _, hit := range hits {
					f.consider(hit)
				}
				f.Meter.Advance(int64(len(hits)), int64(len(hits)))
				return nil
			})
		})
	})
}

// consider takes a damaged document at its word; the history marks it.
func (f *finder) consider(hit elastic.Hit) {
	document, _ := hit.Document()
	if node, err := document.Content.Node(); err != nil || !f.wanted.fits(node.Properties) {
		return
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.first[document.Entity] = min(document.Run, cmp.Or(f.first[document.Entity], document.Run))
}
