package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// DefaultFile is read from the working folder when no other file is named.
const DefaultFile = "coldgraph.yaml"

const maxFileSize = 1 << 20

// Load reads the defaults, then the file, then environ (as from os.Environ), and validates the result.
// An empty path means $COLDGRAPH_CONFIG, then DefaultFile if that exists. Every error is a *usererror.Error.
func Load(path string, environ []string) (*Config, error) { return Examine(path, environ).result() }

// Parse is Load for settings that are already in memory.
func Parse(yaml []byte, environ []string) (*Config, error) {
	return examine("", yaml, variablesOf(environ)).result()
}

// Examine reads what Load does, and goes on after a fault.
func Examine(path string, environ []string) *Examination {
	variables := variablesOf(environ)
	named := cmp.Or(path, variables[variablePrefix+"_CONFIG"])
	path = cmp.Or(named, DefaultFile)
	text, err := readFile(path)
	switch {
	case err == nil:
		return examine(path, text, variables)
	case named == "" && errors.Is(err, fs.ErrNotExist):
		return examine("", nil, variables)
	}
	const mend = "name a readable settings file with --config or COLDGRAPH_CONFIG, or write one with `coldgraph init`"
	e := examine(path, nil, variables)
	e.Faults = slices.Insert(e.Faults, 0, &usererror.Error{Invalid: true, Origin: usererror.Origin{File: path}, Cause: err.Error(), Hint: mend})
	return e
}

// SecretVariable returns the secret that environ has in a variable of this name, or in the file of its _FILE variable.
func SecretVariable(name string, environ []string) (Secret, error) {
	used, text, err := (&loader{variables: variablesOf(environ)}).lookUp(name, true)
	if err != nil {
		return "", &usererror.Error{Invalid: true, Origin: usererror.Origin{Variable: used}, Cause: err.Error()}
	}
	return Secret(text), nil
}

// loader fills a Config, and remembers where each setting came from so that an error can point there.
type loader struct {
	file      string
	variables map[string]string
	origins   map[string]origin // by key
	faults    []*usererror.Error
}

type origin struct {
	line     int
	variable string
}

func examine(file string, text []byte, variables map[string]string) *Examination {
	l := &loader{file: file, variables: variables, origins: map[string]origin{}}
	c := Default()
	l.note(l.readYAML(text, c))
	l.readVariables(reflect.ValueOf(c).Elem(), "")
	l.settle(c)
	unread := l.faults
	for _, fault := range c.faults() {
		// What could not be read may look wrong for that reason alone.
		if !slices.ContainsFunc(unread, func(e *usererror.Error) bool { return e.Setting != "" && overlap(e.Setting, fault.Setting) }) {
			l.note(l.errorAt(fault.Setting, errors.New(fault.Cause)))
		}
	}
	return &Examination{Config: c, File: file, Faults: l.faults, origins: l.origins}
}

// note keeps a fault, which is a *usererror.Error or nil.
func (l *loader) note(err error) {
	if fault, ok := errors.AsType[*usererror.Error](err); ok {
		l.faults = append(l.faults, fault)
	}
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
		*url = trimURL(*url)
	}
}

// trimURL drops the slashes at the end of a URL.
func trimURL(url string) string {
	if strings.HasSuffix(url, "://") {
		return url
	}
	return strings.TrimRight(url, "/")
}

// errorAt places a fault where its key was set or, for a default, where the nearest section around it was.
func (l *loader) errorAt(key string, cause error) *usererror.Error {
	for outer := key; ; outer = outer[:max(strings.LastIndexAny(outer, ".["), 0)] {
		if from, found := l.origins[outer]; from.variable != "" {
			return &usererror.Error{Invalid: true, Origin: usererror.Origin{Variable: from.variable}, Setting: key, Cause: cause.Error()}
		} else if found {
			return &usererror.Error{Invalid: true, Origin: usererror.Origin{File: l.file, Line: from.line}, Setting: key, Cause: cause.Error()}
		} else if outer == "" {
			return &usererror.Error{Invalid: true, Setting: key, Cause: cause.Error()}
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

// fieldsOf lists the keys of a section, in the order of its fields. Fields that are no settings must come last.
func fieldsOf(section reflect.Type) []string {
	var keys []string
	for field := range section.Fields() {
		if key := field.Tag.Get("yaml"); key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

func joinKey(section, name string) string { return strings.TrimPrefix(section+"."+name, ".") }
