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

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// DefaultFile is read from the working folder when no other file is named.
const DefaultFile = "coldgraph.yaml"

const maxFileSize = 1 * mebibyte

// Load reads the defaults, then the file, then environ (as from os.Environ), and validates the result.
// An empty path means $COLDGRAPH_CONFIG, then DefaultFile if that exists.
func Load(path string, environ []string) (*Config, error) {
	return Examine(path, environ).result()
}

// Parse is Load for a file that is already in memory.
func Parse(yaml []byte, environ []string) (*Config, error) {
	return examine("", yaml, environmentOf(environ)).result()
}

// Examine reads what Load does, but goes on after a fault.
func Examine(path string, environ []string) *Examination {
	variables := environmentOf(environ)
	namedFile := cmp.Or(path, variables[Variable("config")])
	file := cmp.Or(namedFile, DefaultFile)
	text, err := readFile(file)
	if err == nil {
		return examine(file, text, variables)
	}
	if namedFile == "" && errors.Is(err, fs.ErrNotExist) {
		return examine("", nil, variables)
	}
	unreadable := &usererror.Error{
		Origin:  usererror.Origin{File: file},
		Cause:   err.Error(),
		Hint:    "name a readable settings file with --config or COLDGRAPH_CONFIG, or write one with `coldgraph init`",
		Invalid: true,
	}
	examination := examine(file, nil, variables)
	examination.Faults = slices.Insert(examination.Faults, 0, unreadable)
	return examination
}

// A loader fills a Config, and remembers where each setting came from so that an error can point there.
type loader struct {
	file      string
	variables environment
	origins   map[string]usererror.Origin // by key
	faults    []*usererror.Error
}

func examine(file string, text []byte, variables environment) *Examination {
	l := &loader{file: file, variables: variables, origins: map[string]usererror.Origin{}}
	settings := Default()
	root := reflect.ValueOf(settings).Elem()
	l.record(l.readYAML(text, root))
	l.readVariables(root, "")
	l.chooseCutoff(&settings.Archive)
	l.fillDependentDefaults(settings)
	settings.trimURLs()
	l.validate(settings)
	return &Examination{Config: settings, File: file, Faults: l.faults, origins: l.origins}
}

// record keeps a fault. It ignores nil.
func (l *loader) record(err error) {
	if fault, ok := errors.AsType[*usererror.Error](err); ok {
		l.faults = append(l.faults, fault)
	}
}

// chooseCutoff treats the two cutoff keys as one setting: a variable for either replaces the other in the file.
func (l *loader) chooseCutoff(archive *Archive) {
	beforeByVariable := l.origins["archive.before"].Variable != ""
	olderThanByVariable := l.origins["archive.older_than"].Variable != ""
	switch {
	case olderThanByVariable && !beforeByVariable:
		archive.Before = ""
	case beforeByVariable && !olderThanByVariable:
		archive.OlderThan = Default().Archive.OlderThan
	}
}

// fillDependentDefaults sets the defaults that depend on other settings.
func (l *loader) fillDependentDefaults(settings *Config) {
	for i := range settings.Archive.Rules {
		settings.Archive.Rules[i].fillDefaults()
	}
	if _, isSet := l.origins["snapshots.work_dir"]; !isSet {
		settings.Snapshots.WorkDir = defaultWorkDir(settings.Elasticsearch.Prefix)
	}
	// A published port would be a way round the company's login and the access log.
	onlyByGateway := settings.UI.OIDC.IsOn() || settings.Snapshots.OnKubernetes()
	if _, isSet := l.origins["snapshots.ports"]; !isSet && onlyByGateway {
		settings.Snapshots.Ports = nil
	}
}

// validate records the faults of the values that were read. It passes over a key that could not be read, since that
// alone may make its value look wrong.
func (l *loader) validate(settings *Config) {
	readFaults := l.faults
	for _, fault := range settings.faults() {
		unread := slices.ContainsFunc(readFaults, func(readFault *usererror.Error) bool {
			return readFault.Setting != "" && overlap(readFault.Setting, fault.Setting)
		})
		if !unread {
			fault.Origin = l.originOf(fault.Setting)
			l.record(fault)
		}
	}
}

// originOf returns where a key was set or, for a default, where the nearest section around it was.
func (l *loader) originOf(key string) usererror.Origin {
	origin, isSet := l.origins[key]
	if isSet || key == "" {
		return origin
	}
	return l.originOf(parentKey(key))
}

// readFile reads a small file. Its error leaves out the path, which may be a secret that was put in a _FILE variable
// by mistake.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, withoutPath(err)
	}
	if len(text) > maxFileSize {
		return nil, errors.New("the file is larger than 1 MiB")
	}
	return text, nil
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot read the file: %w", pathErr.Err)
	}
	return err
}
