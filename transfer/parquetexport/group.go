package parquetexport

import "github.com/parquet-go/parquet-go"

// A field is a named member of a group.
type field struct {
	name string
	node parquet.Node
}

// An orderedGroup keeps its fields in the order given, whereas a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

// newGroup returns a group in which every field is optional.
func newGroup(fields []field) parquet.Node {
	group := orderedGroup{Group: parquet.Group{}}
	for _, field := range fields {
		node := parquet.Optional(field.node)
		group.Group[field.name] = node
		group.fields = append(group.fields, parquet.Group{field.name: node}.Fields()...)
	}
	return group
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }
