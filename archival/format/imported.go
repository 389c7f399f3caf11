package format

// ImportedStore is the store of all that came from an Insights archive.
var ImportedStore = StoreOf("insights")

// ImportedID gives what an old archive knows by this text a place of its own. Its id is a hash and no Neo4j id,
// because such an archive has used each of those many times, and cannot be read in their order.
func ImportedID(identity string) SourceID {
	return SourceID{Store: ImportedStore, ID: int64(hashOf([]byte(identity)) >> 2)}
}
