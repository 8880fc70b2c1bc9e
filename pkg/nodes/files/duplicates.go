package files

import (
	"fmt"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/runnel-etl/runnel/internal/encoding"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
)

// compareStage hashes the files that look like another.
const compareStage = "compare files"

// likeness is equal for files with the same content.
type likeness struct {
	bytes, rows int64
	// loaded hashes the rows that the file gave, unless those name it.
	loaded string
}

// findDuplicates describes each file that has rows, and the content of an earlier one.
func (n *reader) findDuplicates(planner *node.Planner, read *chained) (duplicates []string, err error) {
	files, alike := read.files(), map[likeness]int{}
	shapes := make([]likeness, len(files))
	for i, file := range files {
		shapes[i].bytes = storedSize(read.Stage.Batches[file[0]].Source)
		for position := file[0]; position < file[1]; position++ {
			result := read.Results[position]
			shapes[i].rows += result.Counts.Read - read.links[position].Skipped
			if result.Part != nil && !n.addsSource {
				shapes[i].loaded += result.Part.Chunks.Content()
			}
		}
		alike[shapes[i]]++
	}
	stage := &node.Stage{Name: compareStage, Auxiliary: true}
	for i, file := range files {
		if shapes[i].rows > 0 && alike[shapes[i]] > 1 {
			stage.Batches = append(stage.Batches, node.Batch{Label: read.links[file[0]].File, Source: read.Stage.Batches[file[0]].Source})
		}
	}
	if len(stage.Batches) == 0 {
		return nil, nil
	}
	hashed, err := planner.RunStage(stage)
	if err != nil {
		return nil, err
	}
	first := map[string]string{}
	for i, result := range hashed.Results {
		url := stage.Batches[i].Source.URL
		if earlier, seen := first[string(result.Detail)]; seen {
			duplicates = append(duplicates, fmt.Sprintf("%s has the same content as %s", url, earlier))
		} else {
			first[string(result.Detail)] = url
		}
	}
	return duplicates, nil
}

func hashFile(attempt *node.Attempt, file io.ReaderAt) (err error) {
	const step = 1 << 20
	size, hasher := attempt.Batch.Source.Info.Size, xxh3.New()
	buffer := make([]byte, min(size, step))
	for offset, copied := int64(0), int64(step); offset < size && copied == step; offset += step {
		attempt.Progress(0)
		if copied, err = io.CopyBuffer(hasher, io.NewSectionReader(file, offset, min(step, size-offset)), buffer); err != nil {
			return err
		}
	}
	attempt.Result.Detail = node.Detail(fmt.Sprintf("%x", hasher.Sum128().Bytes()))
	return nil
}

// noteOpening hashes the first rows of a file, before anything that names the file is added to them.
func noteOpening(attempt *node.Attempt, rows *column.Batch) {
	if attempt.Batch.Source.Start > 0 || attempt.Result.Opening != "" || rows.Rows == 0 {
		return
	}
	hasher := xxh3.New()
	for _, v := range rows.Columns {
		if v != nil {
			for _, values := range [][]byte{encoding.Bytes(v.Ints), encoding.Bytes(v.Offsets), v.Bytes, encoding.Bytes(v.Nulls)} {
				_, _ = hasher.Write(values) // A hasher takes every write.
			}
			_, _ = fmt.Fprint(hasher, v.Decimals, v.Times)
		}
	}
	attempt.Result.Opening = fmt.Sprintf("%x", hasher.Sum128().Bytes())
}
