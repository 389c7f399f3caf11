// Package holders knows which archived versions the source should still have. The holder of a Neo4j id is the newest
// version under it that no purge has deleted, and that has no ending. A run compares the source only with those, so a
// night costs the same however many entities have had an id before.
//
// An ending is stored in the document, so a search can leave those out. A purge only writes receipts. So the receipts
// are folded into one state record, which lists what they have spared (record.go, fold.go). That record is a cache: it
// is computed anew from documents and receipts whenever it does not fit them.
//
// A run also notes here which holders it has found in the source. The others are what the application may have deleted
// (unconfirmed.go).
package holders
