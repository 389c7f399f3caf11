package config

import (
	"maps"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// Variable returns the name of the variable that sets a key: "neo4j.url" gives COLDGRAPH_NEO4J_URL.
func Variable(key string) string {
	return "COLDGRAPH_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

// SecretVariable returns the secret that environ has in a variable of this name, or in the file of its _FILE variable.
func SecretVariable(name string, environ []string) (Secret, error) {
	variable, text, err := environmentOf(environ).secret(name)
	if err != nil {
		return "", faultAt(usererror.Origin{Variable: variable}, "", err)
	}
	return Secret(text), nil
}

// readVariables sets each setting under key from its variable. Rules and maps have no variables.
func (l *loader) readVariables(target reflect.Value, key string) {
	switch {
	case isTextList(target) || isScalar(target):
		l.record(l.readVariable(target, key))
	case target.Kind() == reflect.Struct:
		for i, name := range keysOf(target.Type()) {
			l.readVariables(target.Field(i), joinKey(key, name))
		}
	}
}

// readVariable sets one setting, unless its variable is unset or blank.
func (l *loader) readVariable(target reflect.Value, key string) error {
	variable := Variable(key)
	text := l.variables[variable]
	var err error
	if isSecret(target) {
		variable, text, err = l.variables.secret(variable)
	}
	if err == nil && strings.TrimSpace(text) == "" {
		return nil
	}
	origin := usererror.Origin{Variable: variable}
	l.origins[key] = origin
	if err != nil {
		return faultAt(origin, key, err)
	}
	if isTextList(target) {
		target.Set(reflect.ValueOf(splitList(text)))
		l.forgetItems(key)
		return nil
	}
	return faultAt(origin, key, setScalar(target, text))
}

// forgetItems drops the lines on which the file had the items of a list.
func (l *loader) forgetItems(list string) {
	maps.DeleteFunc(l.origins, func(key string, _ usererror.Origin) bool { return isUnder(key, list) })
}

// An environment holds the variables by name.
type environment map[string]string

func environmentOf(environ []string) environment {
	variables := environment{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	return variables
}

// secret returns the text of a variable, or of the file that its _FILE variable names, and which of the two it used.
func (e environment) secret(name string) (variable, text string, err error) {
	fileVariable := name + "_FILE"
	path := e[fileVariable]
	if path == "" {
		return name, e[name], nil
	}
	if e[name] != "" {
		return fileVariable, "", usererror.New(name+" is set too", "unset one of the two")
	}
	text, err = readSecret(path)
	return fileVariable, text, err
}

// readSecret drops the blank lines at the end of the file. It refuses a space right after the secret, which could as
// well be part of it as an editor's.
func readSecret(path string) (string, error) {
	content, err := readFile(path)
	if err != nil {
		return "", usererror.WithHint(err, "set the variable to the path of a file that holds the secret alone")
	}
	const byteOrderMark = "\ufeff"
	text := strings.TrimPrefix(string(content), byteOrderMark)
	secret := strings.TrimRight(text, " \t\r\n")
	trailing := text[len(secret):]
	switch {
	case secret == "":
		return "", usererror.New("the file is empty", "put the secret in it, or unset the variable")
	case !utf8.ValidString(secret) || strings.ContainsRune(secret, 0):
		return "", usererror.New("the file is not UTF-8 text", "save it as that")
	case strings.HasPrefix(trailing, " ") || strings.HasPrefix(trailing, "\t"):
		return "", usererror.New("the secret ends with a space",
			"remove it or, if it belongs there, use the variable without _FILE")
	}
	return secret, nil
}

func isTextList(target reflect.Value) bool { return target.Type() == reflect.TypeFor[[]string]() }

// splitList reads items that are separated by commas, and drops the blank ones.
func splitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}
