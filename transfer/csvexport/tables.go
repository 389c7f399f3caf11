package csvexport

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// The importer sets up its buffers anew for each table, so there are few. The limits also keep its command line short,
// and a header within its read buffer.
const (
	maxExactTables  = 32
	maxSharedTables = 128
	maxColumns      = 1000
	maxKeyBytes     = 1000
	maxSignatures   = 20_000 // remembered at once
)

type column struct{ key, kind string }

// needsValue reports whether Neo4j 4.4 would take an empty field for an empty list, and not for a missing property.
func (c column) needsValue() bool {
	element, isList := strings.CutSuffix(c.kind, "[]")
	return isList && !slices.Contains([]string{"string", "long", "double", "boolean", "byte"}, element)
}

// A table is one file group. An exact table holds the rows of one signature, under a header. A shared table holds any
// rows whose types do not clash, and gains columns as they come, so its header is a file of its own.
type table struct {
	name      string
	header    string // of an exact table
	columns   []column
	positions map[string]int // of a shared table's keys
}

func (t *table) file() string       { return t.name + ".csv" }
func (t *table) headerFile() string { return t.name + "-header.csv" }

// A placement says where the rows of a signature go.
type placement struct {
	table *table
	// order holds, for each of a shared table's columns up to the last one used, the row's cell or -1.
	order []int16
}

// tables are the file groups of the nodes, or of the relationships.
type tables struct {
	stem, lead string // of the files' names, and of their headers

	mutex         sync.Mutex
	exact, shared []*table
	placements    map[string]placement
}

// place finds a table for the rows of a signature. There may be none once the exact tables are all taken.
func (t *tables) place(signature []byte, columns []column) placement {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	p, known := t.placements[string(signature)]
	if known {
		return p
	}
	if len(t.exact) < maxExactTables || len(columns) == 0 {
		p.table = &table{name: t.nextName(), header: t.headerOf(columns)}
		t.exact = append(t.exact, p.table)
	} else {
		p = t.share(columns)
	}
	if len(t.placements) < maxSignatures || len(columns) == 0 {
		t.placements[string(signature)] = p
	}
	return p
}

func (t *tables) share(columns []column) placement {
	if slices.ContainsFunc(columns, column.needsValue) {
		return placement{}
	}
	i := slices.IndexFunc(t.shared, func(shared *table) bool { return shared.admits(columns) })
	if i < 0 {
		if i = len(t.shared); i == maxSharedTables {
			return placement{}
		}
		t.shared = append(t.shared, &table{name: t.nextName(), positions: map[string]int{}})
	}
	p := placement{table: t.shared[i]}
	for cell, c := range columns {
		position, known := p.table.positions[c.key]
		if !known {
			c.key = strings.Clone(c.key) // or it would keep its page in memory
			position = len(p.table.columns)
			p.table.positions[c.key], p.table.columns = position, append(p.table.columns, c)
		}
		for len(p.order) <= position {
			p.order = append(p.order, -1)
		}
		p.order[position] = int16(cell)
	}
	return p
}

func (t *table) admits(columns []column) bool {
	width := len(t.columns)
	for _, c := range columns {
		if position, known := t.positions[c.key]; !known {
			width++
		} else if t.columns[position].kind != c.kind {
			return false
		}
	}
	return width <= maxColumns
}

func (t *tables) nextName() string {
	return fmt.Sprintf("%s-%03d", t.stem, len(t.exact)+len(t.shared)+1)
}

func (t *tables) headerOf(columns []column) string {
	header := []byte(t.lead)
	for _, c := range columns {
		header = appendQuoted(append(header, ','), c.key+":"+c.kind)
	}
	return string(header) + "\n"
}

// close writes the headers of the shared tables, and returns the files of each table.
func (t *tables) close(into *folder) (groups [][]string, err error) {
	for _, exact := range t.exact {
		groups = append(groups, []string{exact.file()})
	}
	for _, shared := range t.shared {
		if err := into.add(shared.headerFile(), t.headerOf(shared.columns), nil); err != nil {
			return nil, err
		}
		groups = append(groups, []string{shared.headerFile(), shared.file()})
	}
	return groups, nil
}
