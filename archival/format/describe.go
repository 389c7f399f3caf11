package format

import (
	"cmp"
	"fmt"
	"strings"
)

// Describe names a node for people by its key, as in "Merchant (merchantId M0061)". A node without one is named by its
// id in the source.
func (keys Keys) Describe(label string, node Node, id int64) string {
	_, definition := keys.Of(node)
	if definition == nil {
		return DescribeByID(IndexKey{Kind: KindNode, Name: label}, id)
	}
	parts := make([]string, len(definition.Properties))
	for i, property := range definition.Properties {
		value := node.Properties.Get(property)
		text, isText := value.(string)
		if !isText || text == "" {
			encoded, _ := AppendValue(nil, value) // A key's values can be stored.
			text = string(encoded)
		}
		parts[i] = fmt.Sprintf("%.40s %.80s", property, text)
	}
	return fmt.Sprintf("%.80s (%s)", cmp.Or(label, "node"), strings.Join(parts, ", "))
}

// DescribeByID names an entity for people, as in "Merchant (Neo4j id 2301)" or "PAID relationship (Neo4j id 17)".
func DescribeByID(key IndexKey, id int64) string {
	if key.Kind == KindRelationship {
		return fmt.Sprintf("%.80s relationship (Neo4j id %d)", key.Name, id)
	}
	return fmt.Sprintf("%.80s (Neo4j id %d)", cmp.Or(key.Name, "node"), id)
}
