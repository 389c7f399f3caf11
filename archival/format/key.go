package format

import (
	"slices"
	"strconv"
)

// A Key is a hash of what identifies an entity besides its id: a node's key values, or a relationship's type and the
// ids of its ends. Two keys can be compared only if their Definition, a hash of the label and property names, is equal.
type Key struct {
	Hash       Hash
	Definition uint16
}

// IsZero reports whether there is no key.
func (k Key) IsZero() bool { return k == Key{} }

// RelationshipKey is the key of a relationship between the nodes with these Neo4j ids.
func RelationshipKey(kind string, start, end int64) Key {
	b := append(strconv.AppendInt(make([]byte, 0, 128), start, 10), ' ')
	b = append(strconv.AppendInt(b, end, 10), ' ')
	return Key{Hash: hashOf(append(b, kind...))}
}

// AnyLabel in place of a label matches every node.
const AnyLabel = "*"

// A KeyDefinition names the properties that identify the nodes of a label.
type KeyDefinition struct {
	Label      string   `json:"label"`
	Properties []string `json:"properties"` // sorted
	text       []byte
	hash       uint16
}

// DefineKey returns the definition of a key. The order of the properties does not matter.
func DefineKey(label string, properties []string) *KeyDefinition {
	d := &KeyDefinition{Label: label, Properties: slices.Sorted(slices.Values(properties))}
	// A name that is not UTF-8 belongs to no node that can be stored.
	d.text, _ = appendList(nil, append([]string{label}, d.Properties...), appendText)
	d.hash = uint16(hashOf(d.text) >> 48)
	return d
}

// Covers reports whether the definition is meant for a node with these labels.
func (d *KeyDefinition) Covers(labels []string) bool {
	return d.Label == AnyLabel || slices.Contains(labels, d.Label)
}

// Key hashes the key's values. It is zero if one is missing.
func (d *KeyDefinition) Key(properties Properties) Key {
	b := append(make([]byte, 0, 256), d.text...)
	for _, name := range d.Properties {
		value := properties.Get(name)
		if value == nil {
			return Key{}
		}
		var err error
		if b, err = AppendValue(append(b, ' '), value); err != nil {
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
		if definition.Covers(node.Labels) {
			if key := definition.Key(node.Properties); !key.IsZero() {
				return key, definition
			}
		}
	}
	return Key{}, nil
}
