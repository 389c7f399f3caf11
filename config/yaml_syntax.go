package config

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

const syntaxHint = "indent with spaces, use no tab or no-break space, save as UTF-8, " +
	`and put single quotes around a value that begins with a sign such as * or @, or holds ": "`

// syntaxFault explains why the library could not parse the text of the file.
func (l *loader) syntaxFault(err error, text []byte) error {
	problem := parseYAMLError(err, text)
	fault := usererror.Invalid("", "not valid YAML", syntaxHint)
	fault.Origin = usererror.Origin{File: l.file, Line: problem.line}
	if problem.description != "" {
		fault.Cause += ": " + problem.description
	}
	if problem.repeatedKey {
		fault.Hint = "keep one of the two"
	}
	return fault
}

// A yamlProblem is what an error of the YAML library says.
type yamlProblem struct {
	line        int    // 0 if unknown
	description string // without any value from the file; empty if the error has an unknown form
	repeatedKey bool
}

var (
	// yamlErrorPattern captures the line, if there is one, and the description.
	yamlErrorPattern = regexp.MustCompile(`^yaml: (?:unmarshal errors:\s+)?(?:line (\d+): )?(.*)`)
	// positionalPattern matches the problems for which the library names the line, unless it is the first.
	positionalPattern = regexp.MustCompile(`^(found|did not find|could not find) |in this context`)
	// unknownAnchorPattern captures the name in the one problem that has a position and never a line.
	unknownAnchorPattern = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
	// repeatedValuePattern matches what the library repeats from a value, and captures the words before that.
	repeatedValuePattern = regexp.MustCompile("(anchor) '.*'|(decode) .*|(map key): .*")
)

// parseYAMLError is the only place that reads the text of the library's errors. They have no fields, and cannot be
// passed on as they are, because they may repeat a password: "password: *abc" gives "unknown anchor 'abc'".
// Version 4 of the library has fields, but it refuses some files that version 3 reads, such as "keys: {A: [id]}#".
func parseYAMLError(err error, text []byte) yamlProblem {
	match := yamlErrorPattern.FindStringSubmatch(err.Error())
	if match == nil {
		return yamlProblem{}
	}
	line, _ := strconv.Atoi(match[1]) // 0 if there is none
	description := match[2]
	if line == 0 && positionalPattern.MatchString(description) {
		line = 1
	}
	if anchor := unknownAnchorPattern.FindStringSubmatch(description); anchor != nil {
		beforeAlias, _, _ := bytes.Cut(text, []byte("*"+anchor[1]))
		line = 1 + bytes.Count(beforeAlias, []byte("\n"))
	}
	description = repeatedValuePattern.ReplaceAllString(description, "$1$2$3")
	return yamlProblem{
		line:        line,
		description: description,
		repeatedKey: strings.Contains(description, "already defined"),
	}
}
