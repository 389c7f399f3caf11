package docker

import (
	"archive/tar"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/docker/docker/api/types/container"

	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// Where start.sh finds its files.
const (
	stateDir  = "/data/coldgraph"
	importDir = stateDir + "/import"
	loginFile = "/data/dbms/auth.ini"
)

// SetExpiry replaces the file that the health check reads.
func (e *Engine) SetExpiry(ctx context.Context, c snapshot.Container, expires time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	return e.explain("set the expiry of "+c.Snapshot, e.upload(ctx, c.ID, func(files *tar.Writer) error {
		return addText(files, stateDir+"/expires", strconv.FormatInt(expires.Unix(), 10)+"\n")
	}))
}

// upload streams files into the container's /data, since the engine may be on another host.
func (e *Engine) upload(ctx context.Context, id string, add func(*tar.Writer) error) error {
	reader, writer := io.Pipe()
	written := make(chan struct{})
	go func() {
		defer close(written)
		files := tar.NewWriter(writer)
		err := add(files)
		if err == nil {
			err = files.Close()
		}
		writer.CloseWithError(err)
	}()
	err := e.client.CopyToContainer(ctx, id, "/data", reader, container.CopyToContainerOptions{})
	_ = reader.Close()
	<-written
	return causeOf(ctx, err)
}

func addFile(files *tar.Writer, name string, size int64, content io.Reader) error {
	header := &tar.Header{Name: strings.TrimPrefix(name, "/data/"), Size: size, Mode: 0o644, Uid: neo4jID, Gid: neo4jID, ModTime: time.Now()}
	if err := files.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(files, content)
	return err
}

func addText(files *tar.Writer, name, text string) error {
	return addFile(files, name, int64(len(text)), strings.NewReader(text))
}

// addExport adds the files in dir, and calls sent for every piece.
func addExport(files *tar.Writer, dir string, meter *progress.Meter, sent func()) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var total int64
	infos := make([]fs.FileInfo, len(entries))
	for i, entry := range entries {
		if infos[i], err = entry.Info(); err != nil {
			return err
		}
		total += infos[i].Size()
	}
	meter.Begin("sending the files", 0, total)
	for _, info := range infos {
		file, err := os.DirFS(dir).Open(info.Name())
		if err != nil {
			return err
		}
		err = addFile(files, path.Join(importDir, info.Name()), info.Size(), io.TeeReader(file, counter(func(n int) {
			meter.Advance(int64(n), 0)
			sent()
		})))
		_ = file.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

type counter func(bytes int)

func (c counter) Write(b []byte) (int, error) {
	c(len(b))
	return len(b), nil
}

// loginLine is what `neo4j-admin set-initial-password` writes. The image's NEO4J_AUTH would show the password in
// `docker inspect`, and put it on that command's line. An image that did not read this would refuse our login, which
// fails the build.
func loginLine(password config.Secret) string {
	const rounds = 1024
	salt := make([]byte, 32)
	_, _ = rand.Read(salt)
	hash := sha256.Sum256(append(salt, password...))
	for range rounds - 1 {
		hash = sha256.Sum256(hash[:])
	}
	return fmt.Sprintf("%s:SHA-256,%x,%x,%d:\n", snapshot.User, hash, salt, rounds)
}
