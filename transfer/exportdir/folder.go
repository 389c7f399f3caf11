package exportdir

import (
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A Folder lets several goroutines write an export's files, and remembers which those are. It keeps no file open
// between calls, so their number has no limit. A name is relative to the folder, and has slashes between its parts.
type Folder struct {
	dir string

	mutex sync.Mutex
	sizes map[string]int64 // of the files that it created, by name
}

// NewFolder writes into dir without reserving it. An export gets its Folder from Fill.
func NewFolder(dir string) *Folder {
	return &Folder{dir: dir, sizes: map[string]int64{}}
}

// Path returns the path of a file, for reading it.
func (f *Folder) Path(name string) string {
	return filepath.Join(f.dir, filepath.FromSlash(name))
}

// Append adds text to a file. The first call for a name creates the file, and writes header before the text.
func (f *Folder) Append(name, header string, text []byte) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	var file *os.File
	var err error
	if _, exists := f.sizes[name]; exists {
		header = ""
		file, err = os.OpenFile(f.Path(name), os.O_WRONLY|os.O_APPEND, 0)
	} else {
		file, err = f.create(name)
	}
	if err != nil {
		return err
	}
	f.sizes[name] += int64(len(header) + len(text))
	if _, err = file.WriteString(header); err == nil {
		_, err = file.Write(text)
	}
	return errors.Join(err, file.Close())
}

// create makes a file that must not exist yet, and the subfolders in its name. The caller holds the mutex.
func (f *Folder) create(name string) (*os.File, error) {
	if subfolder := path.Dir(name); subfolder != "." {
		if err := os.MkdirAll(f.Path(subfolder), 0o777); err != nil {
			return nil, err
		}
	}
	mode := os.FileMode(0o666)
	if path.Ext(name) == ".sh" {
		mode = 0o777
	}
	file, err := os.OpenFile(f.Path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		f.removeEmptyParents(name)
		return nil, err
	}
	f.sizes[name] = 0
	return file, nil
}

// Remove deletes a file that was written, and the subfolders that this leaves empty.
func (f *Folder) Remove(name string) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if err := os.Remove(f.Path(name)); err != nil {
		return err
	}
	delete(f.sizes, name)
	f.removeEmptyParents(name)
	return nil
}

// Publish moves a subfolder of Staging to the top of the folder, with all of its files at once.
func (f *Folder) Publish(subfolder string) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	staged := path.Join(Staging, subfolder)
	if err := os.Rename(f.Path(staged), f.Path(subfolder)); err != nil {
		return err
	}
	for _, name := range slices.Collect(maps.Keys(f.sizes)) {
		if rest, moved := strings.CutPrefix(name, staged+"/"); moved {
			f.sizes[path.Join(subfolder, rest)] = f.sizes[name]
			delete(f.sizes, name)
		}
	}
	f.removeEmptyParents(staged)
	return nil
}

func (f *Folder) removeEmptyParents(name string) {
	for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
		_ = os.Remove(f.Path(parent)) // This fails, as it should, for one that is not empty.
	}
}

// fileNames returns the names of the files that were written, in order. All writing must have ended.
func (f *Folder) fileNames() []string {
	return slices.Sorted(maps.Keys(f.sizes))
}

// totalBytes returns the size of all files that were written. All writing must have ended.
func (f *Folder) totalBytes() int64 {
	var total int64
	for _, size := range f.sizes {
		total += size
	}
	return total
}

// removeFiles deletes the files that were written, and no others.
func (f *Folder) removeFiles() {
	for _, name := range f.fileNames() {
		_ = f.Remove(name)
	}
}
