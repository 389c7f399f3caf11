package parquetexport

import "github.com/parquet-go/parquet-go"

// A columnType is a scalar, or a list of one.
type columnType struct {
	scalar scalar
	isList bool
}

// String names the type as DuckDB does.
func (t columnType) String() string {
	if t.isList {
		return scalarTypes[t.scalar].name + "[]"
	}
	return scalarTypes[t.scalar].name
}

func (t columnType) node() parquet.Node {
	if t.isList {
		return parquet.List(scalarTypes[t.scalar].node)
	}
	return scalarTypes[t.scalar].node
}

// holdsExactly reports whether a reader could tell the value and its type from what the column has for it.
func (t columnType) holdsExactly(value any) bool {
	if !t.isList {
		own, exact := scalarOf(value)
		return exact && own == t.scalar
	}
	elementType := columnType{scalar: t.scalar}
	for _, element := range value.([]any) {
		if !elementType.holdsExactly(element) {
			return false
		}
	}
	return true
}

// A column is one as a reader sees it. Parquet stores it in one leaf, or in one for each member of a group.
type column struct {
	columnType
	name      string
	firstLeaf int
}

// cells are the values of some rows, for each leaf of a schema.
type cells [][]parquet.Value

// Parquet gives each value of a leaf a definition level, which counts the optional or repeated fields above it that are
// present. A member of a group that is not null is one level deeper than these.
const (
	columnIsNull     = 0
	columnIsPresent  = 1 // which for a list says that it is empty
	elementIsPresent = 2
)

// Each value also has a repetition level.
const (
	startsRow     = 0
	continuesList = 1
)

// put adds one row's value to the column's leaves. Nil stands for a missing one.
func (c *column) put(into cells, value any) error {
	if value == nil {
		c.putNothing(into, columnIsNull)
		return nil
	}
	if !c.isList {
		return c.putScalar(into, value, startsRow, columnIsPresent)
	}
	list := value.([]any)
	if len(list) == 0 {
		c.putNothing(into, columnIsPresent)
	}
	repetition := startsRow
	for _, element := range list {
		if err := c.putScalar(into, element, repetition, elementIsPresent); err != nil {
			return err
		}
		repetition = continuesList
	}
	return nil
}

func (c *column) putNothing(into cells, definition int) {
	for i := range c.scalar.leaves() {
		into.add(c.firstLeaf+i, parquet.NullValue(), startsRow, definition)
	}
}

func (c *column) putScalar(into cells, value any, repetition, definition int) error {
	if !c.scalar.isGroup() {
		nearest, err := c.scalar.nearest(value)
		into.add(c.firstLeaf, nearest, repetition, definition)
		return err
	}
	for i, member := range membersOf(value) {
		if member.IsNull() {
			into.add(c.firstLeaf+i, member, repetition, definition)
		} else {
			into.add(c.firstLeaf+i, member, repetition, definition+1)
		}
	}
	return nil
}

func (c cells) add(leaf int, value parquet.Value, repetition, definition int) {
	c[leaf] = append(c[leaf], value.Level(repetition, definition, leaf))
}
