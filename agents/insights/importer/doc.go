// Package importer brings the indices that the Insights archiver wrote into a coldgraph archive.
//
// The old archive has an index for each label and for each relationship type, with a flat document for each node or
// relationship. An import goes through these steps:
//
//  1. It finds the old indices (discover.go), and saves the Neo4j indexes that they define (definitions.go).
//  2. It reads the indices of nodes and then those of relationships, each in the order of writing (chunks.go), and
//     parses their documents (documents.go).
//  3. It writes what our archive lacks (nodes.go, relationships.go, write.go).
//  4. An old relationship may end on a node that was never archived. That neighbour is taken from the source, or else
//     stored with what the relationship says of it (ends.go, neighbours.go).
//
// An import is a run like any other: it holds the lease, can be resumed, and files a report (state.go, recount.go).
//
// An old document has no usable Neo4j id, since Neo4j reuses ids. So each gets a source id in format.ImportedStore that
// is a hash of what identifies it, and importing it again adds nothing.
//
// What an import writes becomes the newest version of its entity. So it never writes over a version that a run has
// copied from the source, or over one with a later time.
package importer
