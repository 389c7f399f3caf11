// Package format defines what an archive stores: values, documents, digests and index names.
// It does no I/O. docs/format.md describes the same bytes for people.
//
// An Entity is a node or a relationship. Each version of it is one Document, which consists of metadata and Content.
// The most important part of the metadata is the Header, which is stored in the field "stamp". The header holds the
// Digest of the content, and the document's _id holds a hash of the metadata, so no byte can change unnoticed. A
// version that the source no longer has gains an Ending.
//
// Archives outlive this program's versions, so nothing that is written or hashed here may change by a single byte.
package format

// Version is the format that this program writes, and the newest that it reads.
const Version = 2
