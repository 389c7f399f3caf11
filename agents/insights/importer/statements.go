package importer

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/coldgraph/coldgraph/archival/format"
)

// cypherPattern makes a pattern that ignores case. In it, NAME stands for a Cypher name with or without backticks, and
// a space for any amount of white space, also none. It is compiled at its first use, or each command would pay that.
func cypherPattern(pattern string) func() *regexp.Regexp {
	const name = "(?:(?:`[^`]*`)+|[\\pL\\pN_$]+)"
	expanded := strings.NewReplacer("NAME", name, " ", `\s*`).Replace(pattern)
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?is)" + expanded) })
}

// The clauses that several statements share.
const (
	nameClause         = `(?P<name>NAME)?? (?:IF NOT EXISTS)?`
	nodeClause         = `\( NAME :(?P<labels> NAME (?:\| NAME )*)\)`                 // (n:A|B)
	relationshipClause = `\( \) - \[ NAME :(?P<types> NAME (?:\| NAME )*)\] - \( \)`  // ()-[r:A|B]-()
	propertiesClause   = `[(\[]?(?P<properties> NAME\.NAME (?:, NAME\.NAME )*)[)\]]?` // (n.x, n.y)
	subjectClause      = `(?:` + nodeClause + `|` + relationshipClause + `)`
	closingClause      = `(?:OPTIONS \{(?P<options>.*)\})? ;? $`
)

var (
	indexPattern = cypherPattern(
		`^ CREATE (?P<type>RANGE|BTREE|TEXT|POINT|FULLTEXT|VECTOR)? INDEX ` + nameClause +
			` FOR ` + subjectClause +
			` ON (?:EACH)? ` + propertiesClause + ` ` + closingClause)
	constraintPattern = cypherPattern(
		`^ CREATE (?P<unique>CONSTRAINT) ` + nameClause +
			` (?:FOR|ON) ` + subjectClause +
			` (?:REQUIRE|ASSERT) ` + propertiesClause +
			` IS (?:(?:NODE|RELATIONSHIP)? (?:UNIQUE|KEY)) ` + closingClause)
	// legacyIndexPattern is the form of Neo4j 3, INDEX ON :A(x, y), whose properties are bare names.
	legacyIndexPattern = cypherPattern(
		`^ (?:CREATE)? INDEX ON :(?P<labels> NAME )\((?P<bare> NAME (?:, NAME )*)\) ;? $`)
	lookupIndexPattern = cypherPattern(`^ CREATE LOOKUP INDEX`)

	namePattern = cypherPattern(`NAME`)
	// optionPattern matches only the options that decide what an index finds. Its groups are the option's name, and its
	// value as text or as a number.
	optionPattern = cypherPattern("`(fulltext\\.analyzer|vector\\.dimensions|vector\\.similarity_function)`" +
		` : (?:['"]([\w-]+)['"]|(\d+))`)
)

// parseDefinition reads the statement that creates an index or a uniqueness constraint. The statement itself is never
// run. The result is nil for a lookup index, which every database has.
func parseDefinition(statement string) (*format.IndexDefinition, error) {
	if lookupIndexPattern().MatchString(statement) {
		return nil, nil
	}
	for _, pattern := range []*regexp.Regexp{indexPattern(), constraintPattern(), legacyIndexPattern()} {
		groups := matchGroups(pattern, statement)
		if groups == nil {
			continue
		}
		if definition := definitionOf(groups); isValid(definition) {
			return definition, nil
		}
	}
	return nil, errors.New("it is no index or uniqueness constraint in a known form")
}

// matchGroups returns the text of each named group, or nil if the pattern does not match.
func matchGroups(pattern *regexp.Regexp, text string) map[string]string {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	groups := map[string]string{}
	for i, name := range pattern.SubexpNames() {
		groups[name] = match[i]
	}
	return groups
}

func definitionOf(groups map[string]string) *format.IndexDefinition {
	definition := &format.IndexDefinition{
		Name:         strings.Join(namesIn(groups["name"]), ""),
		Type:         strings.ToUpper(groups["type"]),
		Unique:       groups["unique"] != "",
		Relationship: groups["types"] != "",
		Labels:       namesIn(groups["labels"] + groups["types"]),
		Properties:   namesIn(groups["bare"]),
		Options:      optionsIn(groups["options"]),
	}
	for variableAndProperty := range slices.Chunk(namesIn(groups["properties"]), 2) {
		definition.Properties = append(definition.Properties, variableAndProperty[1])
	}
	if definition.Type == "" || definition.Type == "BTREE" {
		definition.Type = "RANGE"
	}
	if definition.Name == "" {
		words := slices.Concat([]string{"index"}, definition.Labels, definition.Properties)
		definition.Name = strings.Join(words, "_")
	}
	return definition
}

// isValid refuses what the patterns match and Neo4j does not take: an empty name, or several labels for an index that
// is not a full-text one.
func isValid(definition *format.IndexDefinition) bool {
	if slices.Contains(definition.Labels, "") || slices.Contains(definition.Properties, "") {
		return false
	}
	return len(definition.Labels) == 1 || definition.Type == "FULLTEXT"
}

// namesIn returns the names in a clause, without their backticks.
func namesIn(clause string) []string {
	names := namePattern().FindAllString(clause, -1)
	for i, name := range names {
		if name[0] == '`' {
			names[i] = strings.ReplaceAll(name[1:len(name)-1], "``", "`")
		}
	}
	return names
}

// optionsIn returns the options that optionPattern matches, or nil if there is none.
func optionsIn(clause string) map[string]any {
	matches := optionPattern().FindAllStringSubmatch(clause, -1)
	if len(matches) == 0 {
		return nil
	}
	options := map[string]any{}
	for _, match := range matches {
		name, text, digits := match[1], match[2], match[3]
		if number, err := strconv.ParseInt(digits, 10, 64); err == nil {
			options[name] = number
		} else {
			options[name] = text
		}
	}
	return options
}
