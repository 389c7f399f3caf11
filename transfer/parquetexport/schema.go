package parquetexport

import (
	"cmp"
	"maps"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/coldgraph/coldgraph/archival/format"
)

// maxProperties is how many properties of a table get a column. Every column costs time in every row, and a graph that
// puts data into its keys can have any number of them.
const maxProperties = 1000

// OtherColumn has the properties beyond maxProperties, as one JSON object in the stored spelling.
const OtherColumn = "_other_properties"

// A schema is the columns of a table. Several parts may be written with it at once.
type schema struct {
	own        []column
	properties []propertyColumns // in byte order of their keys
	otherKeys  []string
	other      column // only if there are otherKeys

	fields []field
	leaves int
}

// propertyColumns hold one property.
type propertyColumns struct {
	key   string
	typed column
	mixed bool
	// stored has the stored spelling wherever typed is not exact. It has no name if typed always is.
	stored column
}

func newSchema(ownColumns []column, used usages) *schema {
	s := &schema{}
	reserved := []string{OtherColumn}
	for _, own := range ownColumns {
		s.own = append(s.own, s.addColumn(own.name, own.columnType))
		reserved = append(reserved, own.name)
	}

	var keys []string
	keys, s.otherKeys = splitByUse(used)
	// The other keys count too, or a query for one of them could be answered from a column that differs by case.
	names := columnNames(slices.Concat(keys, s.otherKeys), reserved)
	text := columnType{scalar: textScalar}
	for _, key := range keys {
		valueType, mixed := used[key].columnType()
		property := propertyColumns{key: key, mixed: mixed}
		property.typed = s.addColumn(names[key], valueType)
		if !used[key].isExact() {
			property.stored = s.addColumn(names[key]+StoredSuffix, text)
		}
		s.properties = append(s.properties, property)
	}
	if len(s.otherKeys) > 0 {
		s.other = s.addColumn(OtherColumn, text)
	}
	return s
}

// splitByUse returns the maxProperties keys that have the most values, and the others. Both are in byte order.
func splitByUse(used usages) (commonest, others []string) {
	keys := slices.Sorted(maps.Keys(used))
	if len(keys) <= maxProperties {
		return keys, nil
	}
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(used[b].values, used[a].values) })
	commonest, others = keys[:maxProperties], keys[maxProperties:]
	slices.Sort(commonest)
	slices.Sort(others)
	return commonest, others
}

func (s *schema) addColumn(name string, valueType columnType) column {
	added := column{columnType: valueType, name: name, firstLeaf: s.leaves}
	s.fields = append(s.fields, field{name: name, node: valueType.node()})
	s.leaves += valueType.scalar.leaves()
	return added
}

// equal reports whether two schemas of one kind of table would give the same file.
func (s *schema) equal(other *schema) bool {
	return slices.Equal(s.properties, other.properties) && s.other == other.other
}

func (s *schema) parquetSchema() *parquet.Schema {
	return parquet.NewSchema("coldgraph", newGroup(s.fields))
}

// putRow adds one value to every column.
func (s *schema) putRow(into cells, ownValues []any, properties format.Properties) error {
	for i, value := range ownValues {
		if err := s.own[i].put(into, value); err != nil {
			return err
		}
	}
	// The properties and the columns are in the same order, so one walk pairs them.
	var others format.Properties
	for i := range s.properties {
		columns := &s.properties[i]
		for len(properties) > 0 && properties[0].Key < columns.key {
			others = append(others, properties[0])
			properties = properties[1:]
		}
		var value any
		if len(properties) > 0 && properties[0].Key == columns.key {
			value = properties[0].Value
			properties = properties[1:]
		}
		if err := columns.put(into, value); err != nil {
			return err
		}
	}
	return s.putOthers(into, append(others, properties...))
}

func (s *schema) putOthers(into cells, others format.Properties) error {
	if len(s.otherKeys) == 0 {
		return nil
	}
	if len(others) == 0 {
		return s.other.put(into, nil)
	}
	spelling, err := others.AppendJSON(nil)
	if err != nil {
		return err
	}
	return s.other.put(into, string(spelling))
}

// put adds one row's value of the property, or nil for a row that has none.
func (p *propertyColumns) put(into cells, value any) error {
	if err := p.typed.put(into, value); err != nil {
		return err
	}
	if p.stored.name == "" {
		return nil
	}
	if value == nil || p.typed.holdsExactly(value) {
		return p.stored.put(into, nil)
	}
	spelling, err := format.AppendValue(nil, value)
	if err != nil {
		return err
	}
	return p.stored.put(into, string(spelling))
}
