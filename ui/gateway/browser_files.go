package gateway

import (
	"context"
	"io"
	"io/fs"
	"net/http"
	"regexp"
	"time"

	"github.com/klauspost/compress/gzhttp"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui/auth"
)

// fileTimeout is longer than that of other requests, since a file has megabytes and a laptop's link may be slow.
const fileTimeout = 5 * time.Minute

// plainPath matches a path that no server reads as anything but a file in a folder. Jetty takes "..;" for "..".
var plainPath = regexp.MustCompile(`^[\w./@~+ -]+$`)

func filesPurpose(snapshotName string) string { return "the files of " + snapshotName }

// ServeFile sends a file of Neo4j Browser to whoever has the ticket that OpenBrowser gave out. It fails with
// fs.ErrNotExist if the snapshot is not active, or has no such file.
func (g *Gateway) ServeFile(w http.ResponseWriter, r *http.Request, snapshotName, ticket, file string) error {
	ctx := r.Context()
	if _, err := g.Authority.CheckTicket(ctx, ticket, filesPurpose(snapshotName), auth.SessionMaxAge); err != nil {
		return err
	}
	target, err := g.target(ctx, snapshotName, auth.SessionMaxAge)
	if err != nil {
		return err
	}
	if target.Status != snapshot.Active || !fs.ValidPath(file) || !plainPath.MatchString(file) {
		return fs.ErrNotExist
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fileTimeout)
	defer cancel()
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(fileTimeout))
	response, err := g.fetch(ctx, target, file)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fs.ErrNotExist
	}

	header := w.Header()
	header.Set("Content-Type", response.Header.Get("Content-Type"))
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	header.Set("Cache-Control", "private, max-age=86400")
	// To a browser, the sandbox is another site.
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Cross-Origin-Resource-Policy", "cross-origin")
	sendCompressed(w, r, response.Body)
	return nil
}

func sendCompressed(w http.ResponseWriter, r *http.Request, content io.Reader) {
	copyContent := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.Copy(w, content) }
	gzhttp.GzipHandler(http.HandlerFunc(copyContent)).ServeHTTP(w, r)
}
