package format

import (
	"cmp"
	"fmt"
	"strings"
)

// SchemaSuffix turns the name of a node or relationship index into the name under which its schema is found.
const SchemaSuffix = "_neo4j_schema"

// maxSlugBytes limits the part of an index's name that comes from a label or a type.
const maxSlugBytes = 100

// Names is the prefix of an archive. Its methods give the names of the archive's indices and aliases.
type Names string

// Nodes is the alias of every node index and of the context index.
func (n Names) Nodes() string { return string(n) + "-nodes" }

// Relationships is the alias of every relationship index.
func (n Names) Relationships() string { return string(n) + "-rels" }

// Schemas is the alias of every schema index.
func (n Names) Schemas() string { return string(n) + "-schemas" }

// SharedSchemas is the index with a schema for each node and relationship index that has no schema index of its own.
func (n Names) SharedSchemas() string { return string(n) + "-schema" }

// Context is the index of the nodes that were not due.
func (n Names) Context() string { return string(n) + "-context" }

// State is the index of the control document, and of the records of runs, snapshots and agents.
func (n Names) State() string { return string(n) + "-state" }

// Receipts is the index that lists what each purge deleted.
func (n Names) Receipts() string { return string(n) + "-receipts" }

// AccessLog is the index that says who has looked at the archive, or changed it.
func (n Names) AccessLog() string { return string(n) + "-audit" }

// KindOf tells by its name what an entity index holds, or held before it was deleted.
func (n Names) KindOf(index string) Kind {
	switch {
	case index == n.Context():
		return KindContextNode
	case strings.HasPrefix(index, string(n)+"-rel-"):
		return KindRelationship
	}
	return KindNode
}

// An IndexKey says what one index holds: the due nodes of a label, the relationships of a type, or all context nodes.
type IndexKey struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"` // the label or type; empty for context, and for nodes without a label
}

// LabelName returns a label as it is shown to people, with a placeholder for a node that has none.
func LabelName(label string) string { return cmp.Or(label, "(no label)") }

// An IndexName is a name that an index may take.
type IndexName struct {
	Index string
	Alias string // an alias without the archive's prefix, or empty
}

// Candidates lists the names that an index may take, best first. The best is the label or type in lower case. A name
// with a hash follows, for when that is taken, as by Git when GIT comes. It is the only candidate for a label or type
// that is not fit for a name, such as one with more than ASCII letters, digits and underscores.
func (n Names) Candidates(key IndexKey) []IndexName {
	if key.Kind == KindContextNode {
		return []IndexName{{Index: n.Context()}}
	}
	stem := string(n) + "-node-"
	if key.Kind == KindRelationship {
		stem = string(n) + "-rel-"
	}
	slug := strings.Map(slugRune, key.Name)
	hash := uint32(hashOf([]byte(key.Name)) >> 32)
	hashed := IndexName{Index: fmt.Sprintf("%s%.*s-%08x", stem, maxSlugBytes, slug, hash)}

	onlyCaseChanged := slug == strings.ToLower(key.Name)
	if slug == "" || len(slug) > maxSlugBytes || !onlyCaseChanged || strings.HasSuffix(slug, SchemaSuffix) {
		return []IndexName{hashed}
	}
	readable := IndexName{Index: stem + slug}
	if slug[0] != '_' { // Elasticsearch reserves the names that begin with an underscore.
		readable.Alias = slug
	}
	return []IndexName{readable, hashed}
}

// slugRune puts ASCII letters in lower case, keeps digits, and turns all else into an underscore.
func slugRune(r rune) rune {
	switch {
	case 'A' <= r && r <= 'Z':
		return r - 'A' + 'a'
	case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
		return r
	}
	return '_'
}
