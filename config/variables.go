package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"unicode/utf8"
)

const variablePrefix = "COLDGRAPH"

// Variable returns the name of the variable that sets a key: "neo4j.url" gives COLDGRAPH_NEO4J_URL.
func Variable(key string) string {
	return variablePrefix + "_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

func variablesOf(environ []string) map[string]string {
	variables := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	return variables
}

// readVariables sets each setting under key from its variable. Rules and maps have none.
func (l *loader) readVariables(target reflect.Value, key string) {
	isList := target.Type() == reflect.TypeFor[[]string]()
	if isList || isScalar(target) {
		name, text, err := l.lookUp(Variable(key), isSecret(target))
		switch {
		case err != nil:
		case strings.TrimSpace(text) == "":
			return
		case isList:
			target.Set(reflect.ValueOf(splitList(text)))
			maps.DeleteFunc(l.origins, func(item string, _ origin) bool { return strings.HasPrefix(item, key+"[") })
		default:
			err = setScalar(target, text)
		}
		l.origins[key] = origin{variable: name}
		if err != nil {
			l.note(l.errorAt(key, err))
		}
	} else if target.Kind() == reflect.Struct {
		for i, name := range fieldsOf(target.Type()) {
			l.readVariables(target.Field(i), joinKey(key, name))
		}
	}
}

// lookUp returns a variable's text. For a secret it also tries the _FILE variable, and says which it used.
func (l *loader) lookUp(name string, secret bool) (used, text string, err error) {
	fileVariable := name + "_FILE"
	path := l.variables[fileVariable]
	if !secret || path == "" {
		return name, l.variables[name], nil
	}
	if l.variables[name] != "" {
		return fileVariable, "", errors.New(name + " is set too; unset one of the two")
	}
	text, err = readSecret(path)
	return fileVariable, text, err
}

// readSecret drops the blank lines at the end. A space after the secret could be part of it, or an editor's.
func readSecret(path string) (string, error) {
	content, err := readFile(path)
	if err != nil {
		return "", fmt.Errorf("%w; set the variable to the path of a file that holds the secret alone", err)
	}
	whole := strings.TrimPrefix(string(content), "\ufeff")
	secret := strings.TrimRight(whole, " \t\r\n")
	switch rest := whole[len(secret):]; {
	case secret == "":
		return "", errors.New("the file is empty; put the secret in it, or unset the variable")
	case !utf8.ValidString(secret) || strings.ContainsRune(secret, 0):
		return "", errors.New("the file is not UTF-8 text; save it as that")
	case strings.HasPrefix(rest, " ") || strings.HasPrefix(rest, "\t"):
		return "", errors.New("the secret ends with a space; remove it or, if it belongs there, use the variable without _FILE")
	}
	return secret, nil
}

func splitList(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
