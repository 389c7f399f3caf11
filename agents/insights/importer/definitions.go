package importer

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// cypher compiles a pattern in which NAME is a name, with or without backticks, and a space is any white space.
func cypher(pattern string) *regexp.Regexp {
	return regexp.MustCompile("(?is)" + strings.NewReplacer("NAME", "(?:(?:`[^`]*`)+|[\\pL\\pN_$]+)", " ", `\s*`).Replace(pattern))
}

const (
	subjectPattern    = `(?:\( NAME :(?P<labels> NAME (?:\| NAME )*)\)|\( \) - \[ NAME :(?P<types> NAME (?:\| NAME )*)\] - \( \))`
	propertiesPattern = `[(\[]?(?P<properties> NAME\.NAME (?:, NAME\.NAME )*)[)\]]?`
	optionsPattern    = `(?:OPTIONS \{(?P<options>.*)\})? ;? $`
)

var (
	statementForms = []*regexp.Regexp{
		cypher(`^ CREATE (?P<type>RANGE|BTREE|TEXT|POINT|FULLTEXT|VECTOR)? INDEX (?P<name>NAME)?? (?:IF NOT EXISTS)? FOR ` + subjectPattern + ` ON (?:EACH)? ` + propertiesPattern + ` ` + optionsPattern),
		cypher(`^ CREATE (?P<unique>CONSTRAINT) (?P<name>NAME)?? (?:IF NOT EXISTS)? (?:FOR|ON) ` + subjectPattern + ` (?:REQUIRE|ASSERT) ` + propertiesPattern + ` IS (?:(?:NODE|RELATIONSHIP)? (?:UNIQUE|KEY)) ` + optionsPattern),
		cypher(`^ (?:CREATE)? INDEX ON :(?P<labels> NAME )\((?P<bare> NAME (?:, NAME )*)\) ;? $`),
	}
	lookupForm = cypher(`^ CREATE LOOKUP INDEX`)
	nameForm   = cypher(`NAME`)
	// Only the options that decide what an index finds are kept.
	optionForm = cypher("`(fulltext\\.analyzer|vector\\.dimensions|vector\\.similarity_function)` : (?:['\"]([\\w-]+)['\"]|(\\d+))")
)

// parseDefinition reads a statement into fields. It is nil for a lookup index, which every database has.
func parseDefinition(statement string) (*format.IndexDefinition, error) {
	if lookupForm.MatchString(statement) {
		return nil, nil
	}
	for _, form := range statementForms {
		match := form.FindStringSubmatch(statement)
		if match == nil {
			continue
		}
		part := func(name string) string {
			if i := form.SubexpIndex(name); i >= 0 {
				return match[i]
			}
			return ""
		}
		d := &format.IndexDefinition{
			Type: strings.ToUpper(part("type")), Unique: part("unique") != "", Relationship: part("types") != "",
			Labels: namesIn(part("labels") + part("types")), Properties: namesIn(part("bare")), Options: optionsIn(part("options")),
		}
		for pair := range slices.Chunk(namesIn(part("properties")), 2) {
			d.Properties = append(d.Properties, pair[1])
		}
		if d.Type == "" || d.Type == "BTREE" {
			d.Type = "RANGE"
		}
		if d.Name = strings.Join(namesIn(part("name")), ""); d.Name == "" {
			d.Name = strings.Join(slices.Concat([]string{"index"}, d.Labels, d.Properties), "_")
		}
		if !slices.Contains(slices.Concat(d.Labels, d.Properties), "") && (len(d.Labels) == 1 || d.Type == "FULLTEXT") {
			return d, nil
		}
	}
	return nil, errors.New("it is no index or uniqueness constraint in a known form")
}

func namesIn(text string) []string {
	names := nameForm.FindAllString(text, -1)
	for i, name := range names {
		if name[0] == '`' {
			names[i] = strings.ReplaceAll(name[1:len(name)-1], "``", "`")
		}
	}
	return names
}

func optionsIn(text string) (options map[string]any) {
	for _, match := range optionForm.FindAllStringSubmatch(text, -1) {
		if options == nil {
			options = map[string]any{}
		}
		if n, err := strconv.ParseInt(match[3], 10, 64); err == nil {
			options[match[1]] = n
		} else {
			options[match[1]] = match[2]
		}
	}
	return options
}

// statementsIn knows both forms: a document for each index, and one document that has the statements as its keys.
func statementsIn(source string) (statements []string) {
	if statement := gjson.Get(source, "createStatement"); statement.Exists() {
		return []string{statement.String()}
	}
	gjson.Parse(source).ForEach(func(key, _ gjson.Result) bool {
		statements = append(statements, key.Str)
		return true
	})
	return statements
}

func clashesWith(d format.IndexDefinition) func(format.IndexDefinition) bool {
	return func(other format.IndexDefinition) bool { return other.Name == d.Name || other.SameAs(d) }
}

func (im *importer) readDefinitions(ctx context.Context, index string) error {
	var statements []string
	start := func() { statements = nil }
	err := im.Old.ReadIndex(ctx, index, start, func(page []archival.RawDocument) error {
		for _, document := range page {
			statements = append(statements, statementsIn(document.Source)...)
		}
		return nil
	})
	report := im.Report.Import
	for _, statement := range statements {
		switch definition, err := parseDefinition(statement); {
		case err != nil:
			report.UnreadableIndexes++
			report.Problems = withProblems(report.Problems, fmt.Sprintf("%s: %.200q: %v", index, statement, err))
		case definition != nil && !slices.ContainsFunc(report.Indexes, clashesWith(*definition)):
			report.Indexes = append(report.Indexes, *definition)
		}
	}
	return AboutOldCluster(err)
}

// saveDefinitions adds the old indexes to the archive's. Where one clashes with the source's, that one stays.
func (im *importer) saveDefinitions(ctx context.Context) error {
	known, err := im.Archive.Definitions(ctx)
	if err != nil {
		return err
	}
	imported, grew := slices.Clone(im.Report.Import.Indexes), false
	for i, definition := range imported {
		if at := slices.IndexFunc(known, clashesWith(definition)); at >= 0 {
			imported[i] = known[at]
		} else {
			known, grew = append(known, definition), true
		}
	}
	if im.keys = runs.Keys(im.Settings.Keys, known); !grew {
		return nil
	}
	return im.Archive.SaveDefinitions(ctx, format.ImportedStore, imported)
}
