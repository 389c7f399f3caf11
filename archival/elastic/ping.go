package elastic

import (
	"context"
	"errors"
	"net/http"

	"github.com/elastic/go-elasticsearch/v8/esapi"
)

// Ping asks once whether the archive's records can be read, for callers that would rather say no than wait out a restart.
func (a *Archive) Ping(ctx context.Context) error {
	silent := &unreachableError{urls: a.settings.URL, cause: errors.New("no answer in " + connectLimit.String())}
	ctx, cancel := context.WithTimeoutCause(ctx, connectLimit, silent)
	defer cancel()
	var err error
	for range a.settings.URL {
		if _, err = a.once(ctx, esapi.GetRequest{Index: a.Names.State(), DocumentID: "ping"}); !Transient(err) {
			break
		}
	}
	if hasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}
