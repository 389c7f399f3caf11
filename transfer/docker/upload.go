package docker

import (
	"archive/tar"
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"github.com/docker/docker/api/types/container"

	"github.com/coldgraph/coldgraph/archival/progress"
)

// upload streams files into a container's dataDir. A bind mount would not do, since the engine may be on another host.
func (e *Engine) upload(ctx context.Context, containerID string, addFiles func(*tar.Writer) error) error {
	reader, writer := io.Pipe()
	written := make(chan struct{})
	go func() {
		defer close(written)
		writer.CloseWithError(writeTar(writer, addFiles))
	}()
	err := e.client.CopyToContainer(ctx, containerID, dataDir, reader, container.CopyToContainerOptions{})
	_ = reader.Close() // This ends the goroutine if the engine has not read everything.
	<-written
	return causeOf(ctx, err)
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
		Name:    strings.TrimPrefix(target, dataDir+"/"),
		Size:    size,
		Mode:    0o644,
		Uid:     neo4jUID,
		Gid:     neo4jUID,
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
