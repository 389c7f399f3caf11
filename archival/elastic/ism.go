package elastic

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// Index State Management (ISM) is OpenSearch's plugin for lifecycle policies. No setting of an index shows that a
// policy manages it, so the plugin has to be asked.

// autoManageSetting, if it is false when an index is created, keeps a policy's ism_template from attaching the policy.
const autoManageSetting = "index.plugins.index_state_management.auto_manage"

var errNoISM = errors.New("the server has no Index State Management")

// explainISM asks which policies manage some indices. It fails with errNoISM if the server lacks the plugin.
func (a *Archive) explainISM(ctx context.Context, indices ...string) (gjson.Result, error) {
	if a.Server.ismPath() == "" {
		return gjson.Result{}, errNoISM
	}
	request := getRequest(a.Server.ismPath() + "/explain/" + strings.Join(indices, ","))
	answer, err := a.call(ctx, func() esapi.Request { return request })
	// The answer to a path that no plugin serves is the only one without a type of error.
	unknownPath := []int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}
	refused, ok := errors.AsType[*HTTPError](err)
	if ok && refused.Type == "" && slices.Contains(unknownPath, refused.Status) {
		return answer, errNoISM
	}
	return answer, err
}

func (a *Archive) hasISM(ctx context.Context) (bool, error) {
	_, err := a.explainISM(ctx, a.pattern())
	switch {
	case errors.Is(err, errNoISM):
		return false, nil
	case err == nil, isDenied(err):
		return true, nil
	}
	return false, usererror.Wrap("ask for lifecycle policies", err)
}

// ismHazards lists the indices that a policy manages, and those of which the login may not know that.
func (a *Archive) ismHazards(ctx context.Context, indices []string) ([]archival.Hazard, error) {
	// The indices are named, since a pattern would pass over hidden ones.
	const namesPerRequest = 15 // so many fit the server's 4 KB for a URL
	var hazards []archival.Hazard
	for batch := range slices.Chunk(indices, namesPerRequest) {
		answer, err := a.explainISM(ctx, batch...)
		if errors.Is(err, errNoISM) {
			return nil, nil
		}
		if err != nil && !isDenied(err) {
			return nil, usererror.Wrap("ask for lifecycle policies", err)
		}
		for _, index := range batch {
			if cause, hint := a.judgeISM(answer.Get(gjson.Escape(index))); cause != "" {
				hazards = append(hazards, hazardOf(index, archival.Endangers, cause, hint))
			}
		}
	}
	return hazards, nil
}

// judgeISM reads what the plugin says of one index. The plugin leaves out an index that the login may not ask about.
func (a *Archive) judgeISM(explained gjson.Result) (cause, hint string) {
	if !explained.Exists() {
		return "the login may not ask whether an ISM policy can delete the index",
			"give it the role that `coldgraph doctor` prints"
	}
	policy := explained.Get(`index\.*\.index_state_management\.policy_id`).Str
	if policy == "" {
		return "", ""
	}
	return fmt.Sprintf("the ISM policy %s manages the index, and can delete it", policy),
		fmt.Sprintf("take it off with POST %s/remove/%s, and run `coldgraph verify`", a.Server.ismPath(), a.pattern())
}
