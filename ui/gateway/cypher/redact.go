package cypher

import (
	"regexp"
	"strings"
)

// cutMark stands for what is left out.
const cutMark = "…"

var longList = regexp.MustCompile(`\?(\s*,\s*-?\?){3,}`)

// Redact returns a query with a ? for each string, number and boolean, and without its comments. It shortens long lists
// of them. Where a query is so invalid that a literal cannot be told from a name, it leaves out the rest.
func Redact(query string) string {
	return longList.ReplaceAllLiteralString(withoutLiterals(query), "?, "+cutMark)
}

func withoutLiterals(query string) string {
	var redacted strings.Builder
	var previous token
	for current := range tokens(query) {
		shown := current.text
		switch {
		case current.kind == invalid:
			return cutAtWord(redacted.String(), previous)
		case current.kind == word && previous.kind == literal && !isNumber(previous):
			// An apostrophe has ended the string too early, as in 'O'Brien'. Only a keyword may follow that closely.
			if !followsStrings[strings.ToUpper(current.text)] {
				return redacted.String() + cutMark
			}
		case current.kind == literal && previous.kind == literal:
			shown = "" // the fraction of a number
		case current.kind == literal, isBoolean(current) && previous.text != ".":
			shown = "?"
		case current.kind == space && current.text[0] == '/':
			shown = " "
		}
		redacted.WriteString(shown)
		previous = current
	}
	return strings.TrimSpace(redacted.String())
}

// followsStrings has the keywords that can come right after a string, without a space. Neo4j runs such a query, so the
// log must not lose its end.
var followsStrings = setOf("AND AS ASC ASCENDING CALL CONTAINS CREATE DELETE DESC DESCENDING DETACH ELSE END ENDS " +
	"FIELDTERMINATOR FILTER FINISH FOREACH IN INSERT IS LET LIMIT LOAD MATCH MERGE NEXT OFFSET OPTIONAL OR ORDER " +
	"REMOVE RETURN SET SKIP STARTS THEN UNION UNWIND USE WHEN WHERE WITH XOR YIELD FROM NODETACH " +
	"GROUP SHOW TERMINATE")

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// cutAtWord also leaves out a word that touches the invalid text, such as the first half of an address.
func cutAtWord(redacted string, previous token) string {
	if previous.kind == word {
		redacted = strings.TrimRightFunc(redacted, func(r rune) bool { return isWordPart(r) || r == '.' })
	}
	return redacted + cutMark
}

func isNumber(t token) bool { return t.kind == literal && t.text[0] != '\'' && t.text[0] != '"' }

func isBoolean(t token) bool {
	return t.kind == word && (strings.EqualFold(t.text, "true") || strings.EqualFold(t.text, "false"))
}
