package config

import (
	"slices"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// faults collects the first fault of each key, in the order in which they were found.
type faults []*usererror.Error

// check adds err as the fault of a key. It ignores nil.
func (f *faults) check(key string, err error) {
	if err == nil {
		return
	}
	known := slices.ContainsFunc(*f, func(fault *usererror.Error) bool { return fault.Setting == key })
	if !known {
		*f = append(*f, usererror.InSetting(key, err))
	}
}

// add adds a fault of a key.
func (f *faults) add(key, cause, hint string) {
	f.check(key, usererror.New(cause, hint))
}

// first returns the first fault, or nil.
func (f *faults) first() error {
	if len(*f) == 0 {
		return nil
	}
	return (*f)[0]
}

// faultAt blames err on the key that was read at origin. It returns nil for nil.
func faultAt(origin usererror.Origin, key string, err error) error {
	if err == nil {
		return nil
	}
	fault := usererror.InSetting(key, err)
	fault.Origin = origin
	return fault
}
