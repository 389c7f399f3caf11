package format

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
)

// A Key is a hash of what identifies an entity besides its id: a node's key values, or a relationship's type and the
// ids of its ends.
type Key struct {
	Hash Hash
	// Definition is a hash of the key's label and property names. Two keys can be compared only if it is equal.
	Definition uint16
}

// IsZero reports whether there is no key.
func (k Key) IsZero() bool { return k == Key{} }

// RelationshipKey is the key of a relationship between the nodes with these Neo4j ids.
func RelationshipKey(relationshipType string, start, end int64) Key {
	b := make([]byte, 0, 128)
	b = strconv.AppendInt(b, start, 10)
	b = append(b, ' ')
	b = strconv.AppendInt(b, end, 10)
	b = append(b, ' ')
	b = append(b, relationshipType...)
	return Key{Hash: hashOf(b)}
}

// AnyLabel in place of a label matches every node.
const AnyLabel = "*"

// A KeyDefinition names the properties that identify the nodes of a label.
type KeyDefinition struct {
	Label      string   `json:"label"`
	Properties []string `json:"properties"` // sorted

	encoded []byte // the label and the property names, as a JSON list
	hash    uint16 // the first 16 bits of the hash of encoded
}

// DefineKey returns the definition of a key. The order of the properties does not matter.
func DefineKey(label string, properties []string) *KeyDefinition {
	sorted := slices.Sorted(slices.Values(properties))
	names := append([]string{label}, sorted...)
	// Only a name that is not UTF-8 fails, and no node with such a name can be stored.
	encoded, _ := appendList(nil, names, appendText)
	return &KeyDefinition{Label: label, Properties: sorted, encoded: encoded, hash: uint16(hashOf(encoded) >> 48)}
}

// UnmarshalJSON gives a stored definition what DefineKey computes.
func (d *KeyDefinition) UnmarshalJSON(text []byte) error {
	type fields KeyDefinition // This type lacks UnmarshalJSON, which would otherwise call itself.
	var stored fields
	err := json.Unmarshal(text, &stored)
	*d = *DefineKey(stored.Label, stored.Properties)
	return err
}

// Equal reports whether two definitions have the same label and properties.
func (d *KeyDefinition) Equal(other *KeyDefinition) bool {
	return bytes.Equal(d.encoded, other.encoded)
}

// Covers reports whether the definition is meant for a node with these labels.
func (d *KeyDefinition) Covers(labels []string) bool {
	return d.Label == AnyLabel || slices.Contains(labels, d.Label)
}

// Key hashes the values of the key's properties. The result is zero if one is missing or cannot be stored.
func (d *KeyDefinition) Key(properties Properties) Key {
	b := make([]byte, 0, 256)
	b = append(b, d.encoded...)
	for _, name := range d.Properties {
		value := properties.Get(name)
		if value == nil {
			return Key{}
		}
		b = append(b, ' ')
		var err error
		if b, err = AppendValue(b, value); err != nil {
			return Key{}
		}
	}
	return Key{Hash: hashOf(b), Definition: d.hash}
}

// Keys are definitions in order of precedence.
type Keys []*KeyDefinition

// Of returns the node's key under the first definition that covers it and whose properties it has.
func (keys Keys) Of(node Node) (Key, *KeyDefinition) {
	for _, definition := range keys {
		if !definition.Covers(node.Labels) {
			continue
		}
		if key := definition.Key(node.Properties); !key.IsZero() {
			return key, definition
		}
	}
	return Key{}, nil
}
