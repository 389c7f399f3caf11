package elastic

import (
	"context"
	"net/http"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"
)

// Ping asks whether the archive's records can be read, for callers that would rather say no than wait out a restart.
func (a *Archive) Ping(ctx context.Context) error {
	const pause = 50 * time.Millisecond
	ctx, cancel := a.withConnectTimeout(ctx)
	defer cancel()
	getRecord := func() error {
		_, err := a.once(ctx, esapi.GetRequest{Index: a.Names().State(), DocumentID: "ping"})
		return err
	}

	err := a.tryEachURL(getRecord)
	// Another process may have just created the index.
	deadline := time.Now().Add(briefOutage)
	for hasStatus(err, http.StatusServiceUnavailable) && time.Now().Before(deadline) {
		time.Sleep(pause)
		err = a.tryEachURL(getRecord)
	}
	if hasStatus(err, http.StatusNotFound) { // there is no such record, so this is the usual answer
		return nil
	}
	return err
}
