package format

import "slices"

// Properties decodes the properties of a node or of a relationship.
func (c Content) Properties() (Properties, error) {
	_, stored := c.members()
	return parseProperties(stored)
}

// Without returns a new list of the properties, less those under these keys.
func (p Properties) Without(keys []string) Properties {
	return slices.DeleteFunc(slices.Clone(p), func(property Property) bool {
		return slices.Contains(keys, property.Key)
	})
}

// Redacted returns the same version without some properties. Nothing in it derives from their values: its digest, its
// key and so its _id are computed anew. A node whose key had one of them takes the next of keys.
func (d Document) Redacted(names []string, keys Keys) (Document, error) {
	var err error
	if d.Kind == KindRelationship {
		err = d.redactRelationship(names)
	} else {
		err = d.redactNode(names, keys)
	}
	if err != nil {
		return Document{}, err
	}
	d.Digest = d.ContentDigest()
	d.Partial = true
	return d, nil
}

func (d *Document) redactNode(names []string, keys Keys) error {
	node, err := d.Content.Node()
	if err != nil {
		return err
	}
	kept := Node{Labels: node.Labels, Properties: node.Properties.Without(names)}

	// The mask goes by positions, and those have moved.
	var indistinct PropertyMask
	oldKeys := node.Properties.Keys()
	for position, key := range kept.Properties.Keys() {
		if d.Indistinct.Has(slices.Index(oldKeys, key)) {
			indistinct = indistinct.With(position)
		}
	}
	d.Indistinct = indistinct
	stillGivesKey := func(definition *KeyDefinition) bool { return definition.Key(kept.Properties) == d.Key }
	if !slices.ContainsFunc(keys, stillGivesKey) {
		d.Key, _ = keys.Of(kept)
	}
	d.Content, err = kept.Content()
	return err
}

func (d *Document) redactRelationship(names []string) error {
	relationship, err := d.Content.Relationship()
	if err != nil {
		return err
	}
	relationship.Properties = relationship.Properties.Without(names)
	d.Content, err = relationship.Content()
	return err
}
