package config

import (
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// An Examination is settings with all of their faults. Use only the parts of Config that are Sound.
type Examination struct {
	Config *Config
	File   string // empty if there is none
	Faults []*usererror.Error

	origins map[string]origin
}

// Sound reports whether each key, which may be a section, holds what the user meant. A fault without a key, such as a
// syntax error, leaves in doubt every section that was not set: its defaults may name another server.
func (e *Examination) Sound(keys ...string) bool {
	return !slices.ContainsFunc(e.Faults, func(fault *usererror.Error) bool {
		return slices.ContainsFunc(keys, func(key string) bool {
			return fault.Setting == "" && !e.isSet(key) || overlap(fault.Setting, key)
		})
	})
}

// isSet reports whether the key's section was read from the file, or a variable names its server.
func (e *Examination) isSet(key string) bool {
	section, _, _ := strings.Cut(key, ".")
	return slices.ContainsFunc([]string{section, section + ".url", section + ".docker_host"}, func(key string) bool {
		return e.origins[key] != origin{}
	})
}

// overlap reports whether two keys are the same, or one lies under the other.
func overlap(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return a == b || strings.HasPrefix(b, a+".") || strings.HasPrefix(b, a+"[")
}

func (e *Examination) result() (*Config, error) {
	if len(e.Faults) > 0 {
		return nil, e.Faults[0]
	}
	return e.Config, nil
}
