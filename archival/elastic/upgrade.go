package elastic

import (
	"context"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// UpgradeIndices lets the indices of an older format take documents of this one, and marks them so that an older
// program refuses them.
func (a *Archive) UpgradeIndices(ctx context.Context) error {
	indices, err := a.describeIndices(ctx, a.pattern())
	if err != nil {
		return err
	}
	for _, index := range indices {
		if meta := metaOf(index.mapping); meta.Format < format.Version {
			meta.Format = format.Version
			if err := a.extendMapping(ctx, index, meta); err != nil {
				return err
			}
		}
	}
	return nil
}

// extendCommon lets the state or the receipts of an older format take what this program writes there before an upgrade.
// It leaves the format as it is, since those who only keep records, such as the page, do not upgrade an archive.
func (a *Archive) extendCommon(ctx context.Context, index string) error {
	indices, err := a.describeIndices(ctx, index)
	if err != nil || len(indices) == 0 || len(indices[0].missingFields()) == 0 {
		return err
	}
	return a.extendMapping(ctx, indices[0], metaOf(indices[0].mapping))
}

// missingFields returns the fields that the index should have, and that its mapping lacks or gives another type.
func (i describedIndex) missingFields() object {
	missing := object{}
	for name, field := range i.spec.fields {
		if i.mapping.Get("properties."+name+".type").Str != field.(object)["type"] {
			missing[name] = field
		}
	}
	return missing
}

func (a *Archive) extendMapping(ctx context.Context, index describedIndex, meta indexMeta) error {
	body := object{"_meta": meta, "properties": index.missingFields()}
	_, err := a.call(ctx, func() esapi.Request { return a.Server.putMapping(index.name, body) })
	return usererror.Wrap("upgrade the index "+index.name, err)
}
