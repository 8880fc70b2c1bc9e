package node

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/runnel-etl/runnel/pkg/location"
)

// FindingPrefix starts the key of each attachment that holds a finding, and not a file.
const FindingPrefix = "finding:"

// Finding fills in what a node must learn from its data files before it can be
// compiled, such as their columns. A run stores it, as JSON, so that every process
// compiles the same node. Only where a script is started or checked is update
// called, after found has got whatever was stored before.
//
// It is not part of the node's fingerprint; see DependOn.
func (b *Builder) Finding(found any, update func(context.Context, *location.Files) error) error {
	key, source := FindingPrefix+b.Node.Name, b.program.Script.Source
	stored, has := source.Attachments[key]
	if has {
		if err := json.Unmarshal([]byte(stored), found); err != nil || b.options.Inspect == nil {
			return err
		}
	}
	if b.options.Inspect == nil {
		return errors.New("the files were not inspected when the script was stored")
	}
	if err := b.options.Inspect(update); err != nil {
		return err
	}
	if source.Attachments == nil {
		source.Attachments = map[string]string{}
	}
	source.Attachments[key] = string(Detail(found))
	return nil
}
