package csvexport

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// A folder lets several goroutines append to its files. It keeps no file open, so their number has no limit.
type folder struct {
	dir string

	mutex sync.Mutex
	sizes map[string]int64 // of the files that it created, by name
}

func newFolder(dir string) *folder {
	return &folder{dir: dir, sizes: map[string]int64{}}
}

// append adds text to a file. The first call for a name creates the file, and writes header before the text.
func (f *folder) append(name, header string, text []byte) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	flags := os.O_WRONLY | os.O_APPEND
	if _, exists := f.sizes[name]; !exists {
		flags |= os.O_CREATE | os.O_EXCL
		text = append([]byte(header), text...)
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

// fileNames returns the names of the files that were written, in order.
func (f *folder) fileNames() []string {
	return slices.Sorted(maps.Keys(f.sizes))
}

// totalBytes returns the size of all files that were written.
func (f *folder) totalBytes() int64 {
	var total int64
	for _, size := range f.sizes {
		total += size
	}
	return total
}

// removeFiles deletes the files that were written, and no others.
func (f *folder) removeFiles() {
	for name := range f.sizes {
		_ = os.Remove(filepath.Join(f.dir, name))
	}
}
