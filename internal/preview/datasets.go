package preview

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/runnel-etl/runnel/pkg/dataset"
)

// lookingOnly is the datasets as a preview may use them: it keeps no version and changes none.
type lookingOnly struct{ catalog *dataset.Catalog }

func (l lookingOnly) Catalog() *dataset.Catalog { return l.catalog }

// Cursor has an incremental source start from the beginning, so that it shows rows even when none is new.
func (lookingOnly) Cursor(context.Context) (json.RawMessage, error) { return nil, nil }

func (lookingOnly) Read(context.Context, *dataset.Version) error   { return nil }
func (lookingOnly) Borrow(context.Context, *dataset.Version) error { return nil }

func (lookingOnly) Commit(context.Context, dataset.Change) (outcome dataset.Outcome, err error) {
	return outcome, errors.New("a preview changes no dataset")
}
