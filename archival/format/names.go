package format

import (
	"cmp"
	"fmt"
	"strings"
)

// SchemaSuffix turns the name of a node or relationship index into that of its schema index.
const SchemaSuffix = "_neo4j_schema"

const maxSlugBytes = 100

// Names are the indices and aliases of the archive with this prefix.
type Names string

// Nodes is the alias of every node index and of the context index.
func (p Names) Nodes() string { return string(p) + "-nodes" }

// Relationships is the alias of every relationship index.
func (p Names) Relationships() string { return string(p) + "-rels" }

// Schemas is the alias of every schema index.
func (p Names) Schemas() string { return string(p) + "-schemas" }

// Context is the index of far ends.
func (p Names) Context() string { return string(p) + "-context" }

// State is the index of the control document, and of the records of runs, snapshots and agents.
func (p Names) State() string { return string(p) + "-state" }

// Receipts is the index that lists what each purge deleted.
func (p Names) Receipts() string { return string(p) + "-receipts" }

// A IndexKey is what one index holds: the due nodes of a label, the relationships of a type, or all context nodes.
type IndexKey struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"` // the label or type; empty for context, and for nodes without a label
}

// LabelName words a label for people, also where a node has none.
func LabelName(label string) string { return cmp.Or(label, "(no label)") }

// An IndexName is a name that a shelf may take, and the short alias that goes with it, if any.
type IndexName struct{ Index, Plain string }

// Candidates lists the names for a shelf's index, best first. The label that comes first gets the lower-case name;
// one that finds it taken, or that is more than ASCII letters, digits and underscores, gets a name with a hash.
func (p Names) Candidates(shelf IndexKey) []IndexName {
	if shelf.Kind == KindContextNode {
		return []IndexName{{Index: p.Context()}}
	}
	stem := string(p) + "-node-"
	if shelf.Kind == KindRelationship {
		stem = string(p) + "-rel-"
	}
	slug := strings.Map(func(r rune) rune {
		switch {
		case 'A' <= r && r <= 'Z':
			return r - 'A' + 'a'
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			return r
		}
		return '_'
	}, shelf.Name)
	hashed := IndexName{Index: fmt.Sprintf("%s%.*s-%08x", stem, maxSlugBytes, slug, uint32(hashOf([]byte(shelf.Name))>>32))}
	if slug == "" || len(slug) > maxSlugBytes || slug != strings.ToLower(shelf.Name) || strings.HasSuffix(slug, SchemaSuffix) {
		return []IndexName{hashed}
	}
	if slug[0] == '_' { // Elasticsearch keeps such names for itself.
		return []IndexName{{Index: stem + slug}, hashed}
	}
	return []IndexName{{Index: stem + slug, Plain: slug}, hashed}
}

var kindNames = map[Kind]string{KindDueNode: "node", KindContextNode: "context", KindRelationship: "relationship"}

func (k Kind) String() string { return kindNames[k] }

// MarshalText gives the kind as a word.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (k *Kind) UnmarshalText(text []byte) error {
	for kind, name := range kindNames {
		if name == string(text) {
			*k = kind
			return nil
		}
	}
	return fmt.Errorf("%q is not a kind of document", text)
}
