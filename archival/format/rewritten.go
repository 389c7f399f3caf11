package format

import "strconv"

// EncodeUnder returns the _source of a document that is stored under an _id.
//
// The upgrade from format 1 gives documents other metadata. Each keeps its _id, because coldgraph need not have the
// right to delete. Where the _id is not the one that follows from the metadata, the member "rewritten" ties the two
// together.
func (d *Document) EncodeUnder(id string) string {
	metadata := d.appendMetadata(nil, spellingOf(id))
	opening := d.openingUnder(id)
	if !d.isIDOf(id, metadata) {
		opening += rewrittenMember(id, string(metadata[1:]))
	}
	return opening + string(metadata[1:]) + string(d.Content) + "}"
}

// openingUnder returns the opening brace, and the ending if there is one.
func (d *Document) openingUnder(id string) string {
	if d.Ending.IsZero() {
		return "{"
	}
	return d.Ending.opening(id)
}

const rewrittenName = `"rewritten":`

// rewrittenMember hashes an _id with the members of the metadata that follow this one.
func rewrittenMember(id, members string) string {
	hash := hashOf([]byte(id + members))
	return rewrittenName + `"` + strconv.FormatUint(uint64(hash), 16) + `",`
}
