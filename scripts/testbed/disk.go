package testbed

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"

	"github.com/tidwall/gjson"
)

// FilesWith lists the files in the server's data folder that belong to the archive's indices and have a text. Stored
// documents are compressed, so only a text that repeats nothing before it is sure to be found.
func (a *Archive) FilesWith(text string) (files []string) {
	a.t.Helper()
	container := variable(a.t, "ELASTICSEARCH_CONTAINER")
	settings := a.Do(http.MethodGet, a.Prefix+"*/_settings", "")
	for _, uuid := range gjson.GetBytes(settings, "@values.#.settings.index.uuid").Array() {
		// tar fails if the server removes a file meanwhile, and has then still packed the others.
		const pack = `tar -cf - $(find data -type d -name "$0")`
		command := exec.CommandContext(a.t.Context(), "docker", "exec", container, "sh", "-c", pack, uuid.Str)
		packed, _ := command.Output()
		folder := tar.NewReader(bytes.NewReader(packed))
		read := 0
		for ; ; read++ {
			file, err := folder.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			check(a.t, "read the data folder", err)
			content, err := io.ReadAll(folder)
			check(a.t, "read "+file.Name, err)
			if bytes.Contains(content, []byte(text)) {
				files = append(files, file.Name)
			}
		}
		if read == 0 {
			a.t.Fatalf("the data folder has no index %s", uuid.Str)
		}
	}
	return files
}

// WithoutRetentionLeases returns the URL of a proxy that leaves the shards' retention leases out of their statistics.
// An erasure or an expiry then does not wait half a minute for those, and may leave deleted documents on the disk.
func (a *Archive) WithoutRetentionLeases() string {
	server, err := url.Parse(a.URL)
	check(a.t, "parse the URL", err)
	rewrite := func(request *httputil.ProxyRequest) {
		request.SetURL(server)
		if query := request.Out.URL.Query(); strings.Contains(request.In.URL.Path, "/_stats") && query.Has("level") {
			query.Set("filter_path", "_shards,**.seq_no")
			request.Out.URL.RawQuery = query.Encode()
		}
	}
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: rewrite, ErrorLog: log.New(io.Discard, "", 0)})
	a.t.Cleanup(proxy.Close)
	return proxy.URL
}
