package format

import (
	"slices"
	"strings"
)

// ImportedStore is the store of all that came from an Insights archive.
var ImportedStore = StoreOf("insights")

// CopiedFlag is the property that the Insights archiver leaves on what it has copied. No imported document has it.
const CopiedFlag = "copy_to_ES"

// ImportedID gives a source id to what an old archive knows by this text. Its id is a hash and no Neo4j id, because
// such an archive has used each of those many times, and cannot be read in their order.
func ImportedID(identity string) SourceID {
	return SourceID{Store: ImportedStore, ID: int64(hashOf([]byte(identity)) >> 2)}
}

// CrossStoreKeys lists the search keys under which the archive may hold the draft's entity from another store. A node
// without a key has none, because equal content alone would be a guess.
func (d *Draft) CrossStoreKeys() []Hash {
	switch {
	case d.Kind == KindRelationship:
		return append([]Hash{d.SearchKey()}, d.keyWithoutCopiedFlag()...)
	case d.Key.IsZero():
		return nil
	}
	// The digest finds a node that was copied before it had a key.
	return []Hash{d.SearchKey(), d.Digest.Short()}
}

// keyWithoutCopiedFlag lets a live relationship that has the CopiedFlag meet its imported copy.
func (d *Draft) keyWithoutCopiedFlag() []Hash {
	if !strings.Contains(string(d.Content), `"`+CopiedFlag+`":`) {
		return nil
	}
	relationship, _ := d.Content.Relationship() // The draft has just encoded it.
	relationship.Properties = slices.DeleteFunc(relationship.Properties, func(property Property) bool {
		return property.Key == CopiedFlag
	})
	content, err := relationship.Content()
	if err != nil {
		return nil
	}
	return []Hash{content.DigestBetween(d.Start.Entity, d.End.Entity).Short()}
}
