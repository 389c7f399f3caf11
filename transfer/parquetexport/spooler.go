package parquetexport

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/transfer/exportdir"
)

// defaultPartBytes is about how much stored content goes into one Parquet file. It bounds a worker's memory, since a
// file is held until it is complete.
const defaultPartBytes = 64 << 20

// Nodes with the same labels may share one spool, so that they are not written, read and encoded once for each label.
// Each such spool gives its tables files of their own, so it is only for sets of labels that are common.
const (
	minSharedRows   = 100 // in one page
	maxSharedSpools = 32
)

// A spooler is the rangeread.Sink of the first pass. It is safe for concurrent use.
type spooler struct {
	folder    *exportdir.Folder
	partBytes int

	mutex        sync.Mutex
	tables       map[*tableKind]map[string]*table
	spools       []*spool
	spoolsByKey  map[spoolKey]*spool
	sharedSpools int
}

type spoolKey struct {
	kind  *tableKind
	names string // as joinNames gives them
}

// joinNames parts names by a byte that is in no UTF-8 text.
func joinNames(names []string) string { return strings.Join(names, "\xff") }

func newSpooler(folder *exportdir.Folder) *spooler {
	return &spooler{
		folder:      folder,
		partBytes:   defaultPartBytes,
		tables:      map[*tableKind]map[string]*table{nodeTables: {}, relationshipTables: {}},
		spoolsByKey: map[spoolKey]*spool{},
	}
}

// A batch has the entities of one page that belong to the same tables.
type batch struct {
	names   []string // of the tables
	records []byte
	rows    int64
	usages  usages
}

// batches are those of one page, by their joined names.
type batches map[string]*batch

func (b batches) add(names []string, entity record, properties format.Properties) {
	key := joinNames(names)
	into := b[key]
	if into == nil {
		into = &batch{names: names, usages: usages{}}
		b[key] = into
	}
	into.records = entity.appendTo(into.records)
	into.rows++
	into.usages.observe(properties)
}

// Nodes adds each node to the table of each of its labels.
func (s *spooler) Nodes(_ context.Context, nodes []rangeread.Node) error {
	page := batches{}
	for i := range nodes {
		stored := &nodes[i]
		shown, err := stored.Shown()
		if err != nil {
			return err
		}
		node, err := shown.Node()
		if err != nil {
			return fmt.Errorf("decode the node %s: %w", stored.Entity, err)
		}
		names := node.Labels
		if len(names) == 0 {
			names = []string{noLabel}
		}
		page.add(names, record{id: stored.ID, content: shown}, node.Properties)
	}
	return s.write(nodeTables, page)
}

// Relationships adds each relationship to the table of its type.
func (s *spooler) Relationships(_ context.Context, relationships []rangeread.Relationship) error {
	page := batches{}
	for i := range relationships {
		stored := &relationships[i]
		relationship, err := stored.Content.Relationship()
		if err != nil {
			return fmt.Errorf("decode the relationship %s: %w", stored.Entity, err)
		}
		entity := record{id: stored.StartID, endID: stored.EndID, content: stored.Content}
		page.add([]string{relationship.Type}, entity, relationship.Properties)
	}
	return s.write(relationshipTables, page)
}

func (s *spooler) write(kind *tableKind, page batches) error {
	for _, added := range page {
		for _, spool := range s.spoolsFor(kind, added) {
			if err := spool.add(added, s.partBytes); err != nil {
				return err
			}
		}
	}
	return nil
}

// spoolsFor returns one spool that all the tables of a batch share, or else one for each table.
func (s *spooler) spoolsFor(kind *tableKind, added *batch) []*spool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if known := s.spoolsByKey[spoolKey{kind, joinNames(added.names)}]; known != nil {
		return []*spool{known}
	}
	if len(added.names) > 1 && added.rows >= minSharedRows && s.sharedSpools < maxSharedSpools {
		s.sharedSpools++
		return []*spool{s.spoolOf(kind, added.names...)}
	}
	var spools []*spool
	for _, name := range added.names {
		spools = append(spools, s.spoolOf(kind, name))
	}
	return spools
}

// spoolOf returns the spool of exactly these tables, and creates what is missing. It clones the names that it keeps,
// since they share memory with a whole page. The caller holds the mutex.
func (s *spooler) spoolOf(kind *tableKind, names ...string) *spool {
	key := spoolKey{kind, strings.Clone(joinNames(names))}
	if known := s.spoolsByKey[key]; known != nil {
		return known
	}
	created := &spool{folder: s.folder, number: len(s.spools)}
	tables := s.tables[kind]
	for _, name := range names {
		if tables[name] == nil {
			tables[strings.Clone(name)] = &table{kind: kind, usages: usages{}}
		}
		created.tables = append(created.tables, tables[name])
	}
	s.spools = append(s.spools, created)
	s.spoolsByKey[key] = created
	return created
}

// close settles the tables, and returns them in the order of the manifest.
func (s *spooler) close() []*table {
	var tables []*table
	for _, kind := range tableKinds {
		names := slices.Sorted(maps.Keys(s.tables[kind]))
		folders := folderNames(names)
		for _, name := range names {
			table := s.tables[kind][name]
			table.settle(name, folders[name])
			tables = append(tables, table)
		}
	}
	return tables
}
