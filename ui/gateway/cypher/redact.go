package cypher

import (
	"cmp"
	"regexp"
	"strings"
)

// cutMark stands for what is left out.
const cutMark = "…"

var longList = regexp.MustCompile(`\?(\s*,\s*-?\?){3,}`)

// Redact returns a query with a ? for each string, number and boolean, and without its comments. It shortens long lists
// of them. Of a query that is so invalid that a literal cannot be told from a name, it returns only the start.
func Redact(query string) string {
	if strings.HasPrefix(strings.TrimSpace(query), "--") {
		return cutMark // It begins with a comment as SQL writes them.
	}
	return longList.ReplaceAllLiteralString(withoutLiterals(query), "?, "+cutMark)
}

func withoutLiterals(query string) string {
	var redacted strings.Builder
	var previous token
	// One wrong quote turns strings and code inside out from there on, and may be noticed only at the query's end.
	upToFirstString := ""
	for current := range tokens(query) {
		if current.kind == invalid || interruptsString(previous, current) {
			return cmp.Or(upToFirstString, withoutLastWord(redacted.String(), previous)) + cutMark
		}
		redacted.WriteString(shownOf(previous, current))
		if upToFirstString == "" && isString(current) {
			upToFirstString = redacted.String()
		}
		previous = current
	}
	return strings.TrimSpace(redacted.String())
}

func shownOf(previous, current token) string {
	switch {
	case current.kind == literal && previous.kind == literal:
		return "" // the fraction of a number
	case current.kind == literal, isBoolean(current) && previous.text != ".":
		return "?"
	case current.kind == space && current.text[0] == '/':
		return " "
	}
	return current.text
}

// interruptsString reports whether an apostrophe has ended a string too early, as in 'O'Brien'.
func interruptsString(previous, current token) bool {
	return isString(previous) && current.kind == word && !followsStrings[strings.ToUpper(current.text)]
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

// withoutLastWord leaves out a word that touches invalid text, such as the first half of an address.
func withoutLastWord(redacted string, last token) string {
	if last.kind != word {
		return redacted
	}
	return strings.TrimRightFunc(redacted, func(r rune) bool { return isWordPart(r) || r == '.' })
}

func isString(t token) bool { return t.kind == literal && (t.text[0] == '\'' || t.text[0] == '"') }

func isBoolean(t token) bool {
	return t.kind == word && (strings.EqualFold(t.text, "true") || strings.EqualFold(t.text, "false"))
}
