package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/runnel-etl/runnel/pkg/location"
)

// errNotShared means that this daemon's files are not the starter's. Another
// daemon's may be, and a network mount may lag, so it is retried a few times.
var errNotShared = errors.New("a local path must be the same folder for the toolbelt and every daemon: " +
	"mount it at the same path on all of them, or use an s3:// or sftp:// URL")

// stagingToken starts with the run's id, so that a sweep finds even the files of attempts that left no record.
func stagingToken(runID, attemptID string) string { return runID + "-" + attemptID }

// destinations returns the files that the stage's attempts may stage.
func (s *stage) destinations() (urls []string) {
	for i := range s.Stage.Batches {
		if _, adopted := s.Adopted[i]; !adopted && s.Stage.Batches[i].Destination != "" {
			urls = append(urls, s.Stage.Batches[i].Destination)
		}
	}
	if s.Publish != nil {
		for _, file := range s.Publish.Files {
			urls = append(urls, file.Destination)
		}
	}
	return urls
}

// removeStaged removes what the attempt staged and nobody will publish.
func (x *execution) removeStaged(ctx context.Context) error {
	files, token := x.stage.node.run.files, stagingToken(x.stage.node.run.ID, x.ID)
	if url := x.stage.Stage.Batches[x.Batch].Destination; url != "" {
		return files.Remove(ctx, location.Staging(url, token))
	}
	if x.remade.Load() {
		return x.stage.node.run.sweepBeside(ctx, x.stage.destinations(), token)
	}
	return nil
}

// sweep removes the run's staging files and markers. A file that a resumed run
// still needs is made again, so a late sweep does no harm.
func (v *view) sweep(ctx context.Context, log events) error {
	var urls []string
	for _, n := range v.nodes {
		for _, s := range n.stages() {
			urls = append(urls, s.destinations()...)
		}
	}
	err := v.sweepBeside(ctx, urls, v.ID)
	for _, folder := range outputFolders(v.Nodes...) {
		if files := v.files; log.stop() == nil {
			err = errors.Join(err, files.RemoveStaging(ctx, filepath.Join(folder, markerName), v.ID))
		} else {
			for _, url := range markers(folder, v.ID, log.epoch()) {
				err = errors.Join(err, files.Remove(ctx, url))
			}
		}
	}
	if err != nil && !isOutage(ctx, err) {
		v.logger.Warn().Err(err).Msg("some hidden staging files may be left behind")
		return nil
	}
	return err
}

// sweepBeside removes the staging files of some destinations, and lists each of their folders once.
func (v *view) sweepBeside(ctx context.Context, destinations []string, tokenPrefix string) error {
	byFolder := map[string][]string{}
	for _, url := range destinations {
		folder := location.Sibling(url, "")
		byFolder[folder] = append(byFolder[folder], url)
	}
	return sideBySide(v.engine, slices.Sorted(maps.Keys(byFolder)), func(folder string) error {
		return v.files.RemoveStagingOf(ctx, byFolder[folder], tokenPrefix)
	})
}

func outputFolders(nodes ...outline) (folders []string) {
	for _, n := range nodes {
		if n.Folder != "" {
			folders = append(folders, n.Folder)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

const markerName = "shared-folder"

// marker is an empty hidden file by which a daemon knows that it sees the starter's folder.
//
// A resume writes two: its own epoch's, which a late sweep for the stop does not
// remove, and the first again, which serves if the store forgets the resume.
func marker(folder, runID string, epoch int) string {
	return location.Staging(filepath.Join(folder, markerName), fmt.Sprintf("%s-%d", runID, epoch))
}

func markers(folder, runID string, epoch int) []string {
	return slices.Compact([]string{marker(folder, runID, epoch), marker(folder, runID, 0)})
}

func (e *Engine) writeMarkers(ctx context.Context, runID string, defined *definition, epoch int) error {
	var urls []string
	for _, folder := range outputFolders(defined.Nodes...) {
		urls = append(urls, markers(folder, runID, epoch)...)
	}
	return sideBySide(e, urls, func(url string) error {
		writer, err := e.filesOf(runID, defined).Create(ctx, url)
		if err == nil {
			err = writer.Commit()
		}
		if err != nil {
			return fmt.Errorf("mark the output folder %s for the daemons: %w", filepath.Dir(url), err)
		}
		return nil
	})
}

func (v *view) proveShared(ctx context.Context, folders []string) (err error) {
	// If the store forgot a resume, only that later epoch's marker may be left.
	const forgottenEvents = 8
	for _, folder := range folders {
		epoch := v.events().epoch()
		urls := markers(folder, v.ID, epoch)
		for later := range forgottenEvents {
			urls = append(urls, marker(folder, v.ID, epoch+1+later))
		}
		for _, url := range urls {
			if _, err = v.files.Stat(ctx, url); err == nil {
				break
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the daemon on %s does not see the folder %s that the run was started with; %w",
				thisProcess().Host, folder, errNotShared)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// explainMissing adds the likeliest cause to an input that is not found. Inputs
// need no marker: the plan holds their version, and their folders may be read-only.
func (e *Engine) explainMissing(err error) error {
	if e.options.SharedQueue && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w (as seen from %s; %s)", err, thisProcess().Host, errNotShared.Error())
	}
	return err
}
