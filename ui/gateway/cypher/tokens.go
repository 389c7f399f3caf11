// Package cypher reads the text of a query as far as the gateway needs: to keep its literals out of the access log,
// to see whether it touches the server's users or others' queries, and to tell Neo4j Browser's own queries from those
// of people.
package cypher

import (
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind int

const (
	space   kind = iota // or a comment
	word                // a keyword, or a name without backticks
	name                // a name in backticks, or a parameter
	literal             // a string or a number
	symbol
	// invalid is what no query can hold, such as a quote that is never closed. What follows may be meant as a literal.
	invalid
)

type token struct {
	kind kind
	text string
}

// tokens splits a query where Neo4j does. The texts of the tokens are the whole query, with its escapes decoded.
func tokens(query string) iter.Seq[token] {
	return func(yield func(token) bool) {
		for rest := decodeEscapes(query); rest != ""; {
			kind, length := firstToken(rest)
			if !yield(token{kind: kind, text: rest[:length]}) {
				return
			}
			rest = rest[length:]
		}
	}
}

// decodeEscapes replaces each \uXXXX, as Neo4j does before it reads anything else. So one may stand for a quote.
func decodeEscapes(query string) string {
	const escapeLength = len(`\uXXXX`)
	var decoded strings.Builder
	for {
		at := strings.IndexByte(query, '\\')
		if at < 0 || len(query)-at < escapeLength {
			return decoded.String() + query
		}
		decoded.WriteString(query[:at])
		query = query[at:]
		code, err := strconv.ParseUint(query[2:escapeLength], 16, 16)
		if query[1] == 'u' && err == nil {
			decoded.WriteRune(rune(code))
			query = query[escapeLength:]
		} else {
			decoded.WriteString(query[:2]) // The second may be a backslash, which then begins no escape.
			query = query[2:]
		}
	}
}

func firstToken(text string) (_ kind, length int) {
	first, width := utf8.DecodeRuneInString(text)
	switch {
	case isSpace(first):
		return space, lengthWhile(text, isSpace)
	case strings.HasPrefix(text, "//"):
		return space, lengthWhile(text, func(r rune) bool { return r != '\n' && r != '\r' })
	case strings.HasPrefix(text, "/*"):
		return enclosed(space, text, "/*", "*/")
	case first == '`':
		return enclosed(name, text, "`", "`")
	case first == '\'' || first == '"':
		return quoted(text)
	case first == '$':
		return name, lengthWhile(text, isWordPart)
	case isDigit(first), first == '.' && len(text) > 1 && isDigit(rune(text[1])):
		return literal, numberLength(text)
	case isWordPart(first):
		return word, lengthWhile(text, isWordPart)
	case strings.HasPrefix(text, ".."):
		return symbol, len("..")
	case first == '@', first == '#', unicode.In(first, unicode.Quotation_Mark), first == '´':
		return invalid, width // as in an address without quotes, or in quotes from a word processor
	}
	return symbol, width
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || (r >= 0x1C && r <= 0x1F) || r == 0x180E }
func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func isWordPart(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark, unicode.Pc, unicode.Sc)
}

func lengthWhile(text string, belongs func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, belongs))
}

func enclosed(of kind, text, opening, closing string) (_ kind, length int) {
	inside := strings.Index(text[len(opening):], closing)
	if inside < 0 {
		return invalid, len(text)
	}
	return of, len(opening) + inside + len(closing)
}

func quoted(text string) (_ kind, length int) {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return literal, i + 1
		}
	}
	return invalid, len(text)
}

// numberLength takes in the letters of 0x1F and 1e5. What follows a point or a sign is a number of its own.
func numberLength(text string) int { return 1 + lengthWhile(text[1:], isWordPart) }
