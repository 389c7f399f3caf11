package csvexport

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// A folder takes appends from several goroutines. It keeps no file open, so their number has no limit.
type folder struct {
	dir   string
	mutex sync.Mutex
	sizes map[string]int64
}

// add appends text to a file. A file's first text is preceded by heading.
func (f *folder) add(name, heading string, text []byte) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	flags := os.O_WRONLY | os.O_APPEND
	if _, begun := f.sizes[name]; !begun {
		flags, text = flags|os.O_CREATE|os.O_EXCL, append([]byte(heading), text...)
	}
	mode := os.FileMode(0o666)
	if filepath.Ext(name) == ".sh" {
		mode = 0o777
	}
	file, err := os.OpenFile(filepath.Join(f.dir, name), flags, mode)
	if err != nil {
		return err
	}
	f.sizes[name] += int64(len(text))
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}

func (f *folder) list() (names []string, bytes int64) {
	for _, size := range f.sizes {
		bytes += size
	}
	return slices.Sorted(maps.Keys(f.sizes)), bytes
}

// remove deletes only the files that add created.
func (f *folder) remove() {
	for name := range f.sizes {
		_ = os.Remove(filepath.Join(f.dir, name))
	}
}
