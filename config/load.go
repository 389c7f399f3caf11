package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"strings"
)

// DefaultFile is read from the working folder when no other file is named.
const DefaultFile = "coldgraph.yaml"

const maxFileSize = 1 << 20

// Load reads the defaults, then the file, then environ (as from os.Environ), and validates the result.
// An empty path means $COLDGRAPH_CONFIG, then DefaultFile if that exists. Every error is an *Error.
func Load(path string, environ []string) (*Config, error) {
	variables := variablesOf(environ)
	named := cmp.Or(path, variables[variablePrefix+"_CONFIG"])
	path = cmp.Or(named, DefaultFile)
	text, err := readFile(path)
	if err != nil && (named != "" || !errors.Is(err, fs.ErrNotExist)) {
		return nil, &Error{File: path, Cause: err.Error(), Mend: "name a readable settings file with --config or COLDGRAPH_CONFIG, or write one with `coldgraph init`"}
	}
	return parse(path, text, variables)
}

// Parse is Load for settings that are already in memory.
func Parse(yaml []byte, environ []string) (*Config, error) {
	return parse("", yaml, variablesOf(environ))
}

// loader fills a Config, and remembers where each setting came from so that an error can point there.
type loader struct {
	file      string
	variables map[string]string
	origins   map[string]origin // by key
}

type origin struct {
	line     int
	variable string
}

func parse(file string, text []byte, variables map[string]string) (*Config, error) {
	l := &loader{file: file, variables: variables, origins: map[string]origin{}}
	c := Default()
	if err := l.readYAML(text, c); err != nil {
		return nil, err
	}
	if err := l.readVariables(reflect.ValueOf(c).Elem(), ""); err != nil {
		return nil, err
	}
	l.settle(c)
	if key, err := c.firstFault(); err != nil {
		return nil, l.errorAt(key, err)
	}
	return c, nil
}

// settle applies the defaults that depend on other settings, and gives URLs one spelling.
func (l *loader) settle(c *Config) {
	// The two cutoff keys are one setting, so a variable for either replaces the file's other.
	beforeByVariable, ageByVariable := l.origins["archive.before"].variable != "", l.origins["archive.older_than"].variable != ""
	if ageByVariable && !beforeByVariable {
		c.Archive.Before = ""
	} else if beforeByVariable && !ageByVariable {
		c.Archive.OlderThan = Default().Archive.OlderThan
	}
	for i := range c.Archive.Rules {
		c.Archive.Rules[i].fillDefaults()
	}
	if _, set := l.origins["snapshots.work_dir"]; !set {
		c.Snapshots.WorkDir = defaultWorkDir(c.Elasticsearch.Prefix)
	}
	urls := []*string{&c.Neo4j.URL, &c.Snapshots.DockerHost, (*string)(&c.AMQP.URL), &c.UI.PublicURL}
	for i := range c.Elasticsearch.URL {
		urls = append(urls, &c.Elasticsearch.URL[i])
	}
	for _, url := range urls {
		if !strings.HasSuffix(*url, "://") {
			*url = strings.TrimRight(*url, "/")
		}
	}
}

// errorAt places a fault where its key was set or, for a default, where the nearest section around it was.
func (l *loader) errorAt(key string, cause error) *Error {
	for outer := key; ; outer = outer[:max(strings.LastIndexAny(outer, ".["), 0)] {
		if from, found := l.origins[outer]; from.variable != "" {
			return &Error{Variable: from.variable, Key: key, Cause: cause.Error()}
		} else if found {
			return &Error{File: l.file, Line: from.line, Key: key, Cause: cause.Error()}
		} else if outer == "" {
			return &Error{Key: key, Cause: cause.Error()}
		}
	}
}

// readFile returns an error without the path, which may be a secret that was put in a _FILE variable.
func readFile(path string) (text []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(file, maxFileSize+1))
		_ = file.Close() // nothing was written
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read the file: %w", pathErr.Err)
	}
	if len(text) > maxFileSize {
		return nil, errors.New("the file is larger than 1 MiB")
	}
	return text, err
}

// fieldsOf lists the keys of a section, in the order of its fields.
func fieldsOf(section reflect.Type) []string {
	keys := make([]string, section.NumField())
	for i := range keys {
		keys[i] = section.Field(i).Tag.Get("yaml")
	}
	return keys
}

func joinKey(section, name string) string { return strings.TrimPrefix(section+"."+name, ".") }
