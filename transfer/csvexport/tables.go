package csvexport

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/coldgraph/coldgraph/transfer/exportdir"
)

// The importer sets up its buffers anew for each table, so there are few. The limits also keep its command line short,
// and a header within its read buffer.
const (
	maxExactTables  = 32
	maxSharedTables = 128
	maxColumns      = 1000
	maxKeyBytes     = 1000
)

// maxCachedLayouts bounds the memory that data with very many signatures takes.
const maxCachedLayouts = 20_000

// A column is a property key with the importer's name for the type of its values, such as "long" or "string[]".
type column struct {
	key       string
	valueType string
}

// needsValue reports whether Neo4j 4.4 would take an empty field for an empty list, and not for a missing property.
func (c column) needsValue() bool {
	elementType, isList := strings.CutSuffix(c.valueType, "[]")
	return isList && !slices.Contains([]string{"string", "long", "double", "boolean", "byte"}, elementType)
}

// A table is the rows under one CSV header, which the importer calls a file group. There are two kinds:
//   - An exact table holds the rows of one signature, that is, of one list of columns. Its file begins with the header.
//   - A shared table holds any rows whose types do not clash. It gains columns as rows come, so its header is written
//     last, to a file of its own.
type table struct {
	name string

	// An exact table has only a header.
	header string

	// A shared table has only these.
	columns   []column
	positions map[string]int // in columns, by key
}

func (t *table) file() string       { return t.name + ".csv" }
func (t *table) headerFile() string { return t.name + "-header.csv" }

// accepts reports whether a shared table can take rows with these columns.
func (t *table) accepts(columns []column) bool {
	width := len(t.columns)
	for _, wanted := range columns {
		position, present := t.positions[wanted.key]
		if !present {
			width++
		} else if t.columns[position].valueType != wanted.valueType {
			return false
		}
	}
	return width <= maxColumns
}

// addColumns gives a shared table those of a row's columns that it lacks, and returns the row's layout.cellOrder.
func (t *table) addColumns(columns []column) []int16 {
	var cellOrder []int16
	for cell, wanted := range columns {
		position, present := t.positions[wanted.key]
		if !present {
			wanted.key = strings.Clone(wanted.key) // The original would keep its whole page in memory.
			position = len(t.columns)
			t.positions[wanted.key] = position
			t.columns = append(t.columns, wanted)
		}
		for len(cellOrder) <= position {
			cellOrder = append(cellOrder, noCell)
		}
		cellOrder[position] = int16(cell)
	}
	return cellOrder
}

// A layout says in which table the rows of one signature go, and how.
type layout struct {
	table *table // nil if no table can take them
	// cellOrder is nil for an exact table. For each column of a shared table, up to the last that the row uses, it
	// holds the index of the row's cell, or noCell.
	cellOrder []int16
}

const noCell = -1

// A tableSet is all tables of the nodes, or all of the relationships. The first signatures get an exact table each,
// and later ones share tables.
type tableSet struct {
	filePrefix  string
	fixedHeader string // what every header begins with

	mutex   sync.Mutex
	exact   []*table
	shared  []*table
	layouts map[string]layout // by signature
}

func newTableSet(filePrefix, fixedHeader string) *tableSet {
	return &tableSet{filePrefix: filePrefix, fixedHeader: fixedHeader, layouts: map[string]layout{}}
}

// layoutFor finds or adds a table for a row. A row without properties always gets one; another row may get none once
// the exact tables are all taken.
func (s *tableSet) layoutFor(r *row) layout {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if cached, ok := s.layouts[string(r.signature)]; ok {
		return cached
	}
	noProperties := len(r.columns) == 0
	var chosen layout
	if len(s.exact) < maxExactTables || noProperties {
		chosen = s.exactLayout(r.columns)
	} else {
		chosen = s.sharedLayout(r.columns)
	}
	if len(s.layouts) < maxCachedLayouts || noProperties {
		s.layouts[string(r.signature)] = chosen
	}
	return chosen
}

func (s *tableSet) exactLayout(columns []column) layout {
	exact := &table{name: s.nextName(), header: s.headerFor(columns)}
	s.exact = append(s.exact, exact)
	return layout{table: exact}
}

func (s *tableSet) sharedLayout(columns []column) layout {
	if slices.ContainsFunc(columns, column.needsValue) {
		return layout{} // Other rows of a shared table would leave that column empty.
	}
	for _, shared := range s.shared {
		if shared.accepts(columns) {
			return layout{table: shared, cellOrder: shared.addColumns(columns)}
		}
	}
	if len(s.shared) == maxSharedTables {
		return layout{}
	}
	shared := &table{name: s.nextName(), positions: map[string]int{}}
	s.shared = append(s.shared, shared)
	return layout{table: shared, cellOrder: shared.addColumns(columns)}
}

func (s *tableSet) nextName() string {
	return fmt.Sprintf("%s-%03d", s.filePrefix, len(s.exact)+len(s.shared)+1)
}

func (s *tableSet) headerFor(columns []column) string {
	header := []byte(s.fixedHeader)
	for _, c := range columns {
		header = append(header, ',')
		header = appendQuoted(header, c.key+":"+c.valueType)
	}
	return string(header) + "\n"
}

// close writes the headers of the shared tables, and returns the names of each table's files.
func (s *tableSet) close(into *exportdir.Folder) ([][]string, error) {
	var fileGroups [][]string
	for _, exact := range s.exact {
		fileGroups = append(fileGroups, []string{exact.file()})
	}
	for _, shared := range s.shared {
		if err := into.Append(shared.headerFile(), s.headerFor(shared.columns), nil); err != nil {
			return nil, err
		}
		fileGroups = append(fileGroups, []string{shared.headerFile(), shared.file()})
	}
	return fileGroups, nil
}
