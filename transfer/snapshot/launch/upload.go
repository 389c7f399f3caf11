package launch

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/internal/stall"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// upload streams files into a container. A shared folder would not do, since the container may be on another host.
func upload(ctx context.Context, volume DataVolume, operation string, addFiles func(*tar.Writer) error) error {
	reader, writer := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := writeTar(writer, addFiles)
		writer.CloseWithError(err)
		written <- err
	}()
	err := volume.Extract(ctx, reader)
	_ = reader.Close() // This ends the goroutine if the engine has not read everything.
	// An engine may take a stream that breaks off between two files for a whole one.
	if writeErr := <-written; writeErr != nil && !errors.Is(writeErr, io.ErrClosedPipe) {
		err = writeErr
	}
	if err != nil {
		return usererror.Wrap(operation, stall.CauseOf(ctx, err))
	}
	return nil
}

func writeTar(output io.Writer, addFiles func(*tar.Writer) error) error {
	files := tar.NewWriter(output)
	if err := addFiles(files); err != nil {
		return err
	}
	return files.Close()
}

// addFile adds a file that belongs to the image's user. The target is its full path in the container.
func addFile(files *tar.Writer, target string, size int64, content io.Reader) error {
	header := &tar.Header{
		Name:    strings.TrimPrefix(target, DataDir+"/"),
		Size:    size,
		Mode:    0o644,
		Uid:     UserID,
		Gid:     UserID,
		ModTime: time.Now(),
	}
	if err := files.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(files, content)
	return err
}

func addText(files *tar.Writer, target, text string) error {
	return addFile(files, target, int64(len(text)), strings.NewReader(text))
}

// addExport adds the files of the local folder dir to importDir. It calls onProgress whenever it has read some bytes.
func addExport(files *tar.Writer, dir string, meter *progress.Meter, onProgress func()) error {
	infos, totalBytes, err := listFiles(dir)
	if err != nil {
		return err
	}
	meter.Begin("sending the files", 0, totalBytes)
	counter := byteCounter(func(bytes int) {
		meter.Advance(int64(bytes), 0)
		onProgress()
	})
	for _, info := range infos {
		file, err := os.DirFS(dir).Open(info.Name())
		if err != nil {
			return err
		}
		err = addFile(files, path.Join(importDir, info.Name()), info.Size(), io.TeeReader(file, counter))
		_ = file.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func listFiles(dir string) (infos []fs.FileInfo, totalBytes int64, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, 0, err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return nil, 0, err
		}
		infos = append(infos, info)
		totalBytes += info.Size()
	}
	return infos, totalBytes, nil
}

// A byteCounter is an io.Writer that only reports how much is written to it.
type byteCounter func(bytes int)

func (count byteCounter) Write(data []byte) (int, error) {
	count(len(data))
	return len(data), nil
}
