package subject

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/progress"
)

// keyCheckSize is how many of each index's first documents are read to learn whether a key was in use from the start.
const keyCheckSize = 20

// A Search names nodes by a label and the values of some properties.
type Search struct {
	Label  string
	Values map[string]string // by property, as the user typed them
	Keys   format.Keys       // those under which nodes may be stored
	// ScanReason, if it is set, says why the whole label must be read even if the properties are a key.
	ScanReason string
	// Limit, if it is set, ends the search with errTooMany as soon as more nodes match.
	Limit int
	Meter *progress.Meter
}

var errTooMany = errors.New("too many nodes match")

// Match returns the nodes of which any version matches, oldest first, and says whether it had to read the whole label.
func Match(
	ctx context.Context, archive archival.Finder, search Search,
) (nodes []format.Entity, scanned bool, err error) {
	m := &matcher{
		archive:   archive,
		search:    search,
		wanted:    parseWantedValues(search.Values),
		firstRuns: map[format.Entity]format.RunID{},
	}
	scanReason, err := m.lookUpByKey(ctx)
	if err != nil {
		return nil, false, err
	}
	scanned = scanReason != ""
	if scanned {
		slog.Info("reading every node of the label, which is slower than a look-up by key", "because", scanReason)
		if err := m.scanLabel(ctx); err != nil {
			return nil, false, err
		}
	}
	oldestFirst := func(a, b format.Entity) int {
		return cmp.Or(cmp.Compare(m.firstRuns[a], m.firstRuns[b]), a.Compare(b))
	}
	return slices.SortedFunc(maps.Keys(m.firstRuns), oldestFirst), scanned, nil
}

// A matcher finds the nodes that match one search.
type matcher struct {
	archive archival.Finder
	search  Search
	wanted  wantedValues

	mutex sync.Mutex
	// firstRuns has the nodes that match, each with the first run that wrote a matching version of it.
	firstRuns map[format.Entity]format.RunID
}

// lookUpByKey collects the matches that a key leads to. Unless these are all, it returns a reason to scan the label.
func (m *matcher) lookUpByKey(ctx context.Context) (scanReason string, err error) {
	if m.search.ScanReason != "" {
		return m.search.ScanReason, nil
	}
	keys := m.usableKeys()
	if len(keys) == 0 {
		return "neither archive.keys nor a uniqueness constraint makes this a key", nil
	}

	scan, err := m.archive.PlanKeyScan(ctx, m.search.Label, m.wantedHashes(keys), archival.ReadWorkers())
	if err != nil {
		return "", err
	}
	if err := m.collect(ctx, scan); err != nil {
		return "", err
	}
	if len(m.firstRuns) == 0 {
		return "no node is stored under this key, but one may be from before the key existed", nil
	}

	firstWritten, err := m.archive.FirstWrittenNodes(ctx, m.search.Label, keyCheckSize)
	if err != nil {
		return "", err
	}
	for i := range firstWritten.Len() {
		if version, _ := firstWritten.Version(i); isMissedByKeys(version.Document, keys) {
			return "some nodes were stored before this key existed, or under another", nil
		}
	}
	return "", nil
}

// usableKeys returns the keys for which the search gives every property. Another label's key counts too, since a node
// with both labels is stored under the key of only one of them.
func (m *matcher) usableKeys() format.Keys {
	var usable format.Keys
	for _, key := range m.search.Keys {
		if m.wanted.hasAll(key.Properties) {
			usable = append(usable, key)
		}
	}
	return usable
}

// wantedHashes returns every hash that one of the keys may give a matching node.
func (m *matcher) wantedHashes(keys format.Keys) []format.Hash {
	var hashes []format.Hash
	for _, key := range keys {
		for _, properties := range m.wanted.combinations(key.Properties) {
			hashes = append(hashes, key.Key(properties).Hash)
		}
	}
	return hashes
}

// isMissedByKeys reports whether a node has the properties of one of the keys, but is stored under none of them.
func isMissedByKeys(document format.Document, keys format.Keys) bool {
	node, _ := document.Content.Node() // content that cannot be read has no key
	hasKey := false
	for _, definition := range keys {
		key := definition.Key(node.Properties)
		if key.IsZero() {
			continue
		}
		if key == document.Key {
			return false
		}
		hasKey = true
	}
	return hasKey
}

func (m *matcher) scanLabel(ctx context.Context) error {
	scan, err := m.archive.PlanLabelScan(ctx, m.search.Label, archival.ReadWorkers())
	if err != nil {
		return err
	}
	return m.collect(ctx, scan)
}

// collect reads a scan, and records the nodes that match. A damaged document can match; its history marks the damage.
func (m *matcher) collect(ctx context.Context, scan archival.Scan) error {
	m.search.Meter.Begin("searching", 0, scan.Count())
	return scan.Read(ctx, func(_ context.Context, page archival.Page) error {
		for i := range page.Len() {
			document, _ := page.Version(i)
			node, err := document.Content.Node()
			if err == nil && m.wanted.match(node.Properties) {
				m.record(document.Entity, document.Run)
			}
		}
		read := int64(page.Len())
		m.search.Meter.Advance(read, read)
		return m.checkLimit()
	})
}

func (m *matcher) checkLimit() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.search.Limit > 0 && len(m.firstRuns) > m.search.Limit {
		return errTooMany
	}
	return nil
}

func (m *matcher) record(node format.Entity, run format.RunID) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if first := m.firstRuns[node]; first == 0 || run < first {
		m.firstRuns[node] = run
	}
}
