package subject

import (
	"context"
	"regexp"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// minQuotedBytes is the length below which a key may well be in a text by chance, as 17 is in "request 17".
const minQuotedBytes = 4

// EachLive visits the nodes of the source that have the key. It may visit one twice.
func (k Key) EachLive(ctx context.Context, source *neo4jdb.Database, visit func(id int64, node format.Node)) error {
	wanted := parseWantedValues(k.values).combinations(k.properties())
	return source.NodesWith(ctx, []string{k.Label}, k.properties(), wanted, visit)
}

// IsQuotedBy reports whether a text has each of the key's values as a word, in any case.
func (k Key) IsQuotedBy(text string) bool {
	quotedBytes := 0
	for _, value := range k.values {
		asWord := regexp.MustCompile(`(?i)(^|[^\pL\pN])` + regexp.QuoteMeta(value) + `($|[^\pL\pN])`)
		if !asWord.MatchString(text) {
			return false
		}
		quotedBytes += len(value)
	}
	return quotedBytes >= minQuotedBytes
}
