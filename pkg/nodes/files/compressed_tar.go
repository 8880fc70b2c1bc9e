package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/archive"
	"github.com/runnel-etl/runnel/pkg/format/compress"
	"github.com/runnel-etl/runnel/pkg/format/stream"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
)

// compressedTar is an open archive whose members can only be reached in turn, so that one batch reads them all.
type compressedTar struct {
	location.Reader
	container *node.Container
	pattern   string
}

func (t *compressedTar) walker() *archive.Walker {
	_, kind := archive.Cut(location.Base(t.container.URL))
	return kind.Walk(t.Reader, t.container.Info.Size, t.pattern)
}

// memberWalk presents each member of a compressedTar as a file.
type memberWalk struct {
	tar     *compressedTar
	walker  *archive.Walker
	passed  int
	name    string
	content *stream.File
}

func (t *compressedTar) walk() *memberWalk {
	return &memberWalk{tar: t, walker: t.walker(), content: stream.New(nil)}
}

// next moves to the next member, or returns io.EOF.
func (w *memberWalk) next() (err error) {
	_ = w.content.Close()
	if w.name, err = w.walker.Next(); err != nil {
		return err
	}
	_, codec := compress.Cut(w.name)
	w.passed++
	started := false
	w.content = stream.New(func() io.Reader {
		if !started {
			started = true
			return decompressed(codec, io.NopCloser(w.walker))
		}
		// A format seldom goes back further than a stream.File keeps.
		again := w.tar.walker()
		for range w.passed {
			if _, err := again.Next(); err != nil {
				return layered{ReadCloser: io.NopCloser(failing{err}), below: again}
			}
		}
		return decompressed(codec, again)
	})
	return nil
}

func (w *memberWalk) close() {
	_ = w.content.Close()
	_ = w.walker.Close()
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// wholeMember is the source of a memberWalk's content.
var wholeMember = node.Source{Info: location.Info{Size: stream.UnknownSize, Sequential: true}, End: stream.UnknownSize}

// errEnough ends withContents early.
var errEnough = errors.New("no more members are needed")

// withContents opens a listed file or, if it is a compressedTar, each of its members in turn.
func withContents(ctx context.Context, files *location.Files, file *inputFile, use func(location.Reader, *inputFile) error) error {
	err := withFile(ctx, files, &file.Source, func(reader location.Reader) error {
		if tar, is := reader.(*compressedTar); is {
			return tar.each(file, use)
		}
		return use(reader, file)
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (t *compressedTar) each(file *inputFile, use func(location.Reader, *inputFile) error) error {
	walk := t.walk()
	defer walk.close()
	if useOne := use; file.Sample > 0 {
		use = func(reader location.Reader, member *inputFile) error {
			return cmp.Or(useOne(reader, member), errEnough)
		}
	}
	for {
		if err := walk.next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return inFile(file, err)
		}
		member := file.member(walk.name)
		member.Info, member.End = wholeMember.Info, wholeMember.End
		if err := use(walk.content, &member); err != nil {
			return err
		}
	}
}

// openRows starts to read a source, be it a file or a compressedTar.
func openRows(format inputFormat, file io.ReaderAt, wanted request) (rowSource, error) {
	if bytes := wanted.source.Sample; bytes > 0 {
		wanted.source.Sample = 0
		rows, err := openRows(format, file, wanted)
		if err != nil {
			return nil, err
		}
		return &firstRows{rowSource: rows, bytesLeft: bytes}, nil
	}
	tar, is := file.(*compressedTar)
	if !is {
		return format.open(file, wanted)
	}
	wanted.source, wanted.start = wholeMember, nil
	return &memberRows{format: format, wanted: wanted, walk: tar.walk()}, nil
}

// memberRows is the rows of all the members of a compressedTar. Lines count from the start of each.
type memberRows struct {
	// rowSource is the current member's, or nil between two.
	rowSource
	format inputFormat
	wanted request
	walk   *memberWalk
	read   extent
}

// memberOf returns the member that the last rows came from, or nothing if their source is a file of its own.
func memberOf(rows rowSource) string {
	if first, is := rows.(*firstRows); is {
		rows = first.rowSource
	}
	if members, is := rows.(*memberRows); is {
		return members.walk.name
	}
	return ""
}

func (r *memberRows) Next() (batch *column.Batch, err error) {
	for {
		if r.rowSource == nil {
			if err := r.walk.next(); err != nil {
				return nil, err
			}
			if r.rowSource, err = r.format.open(r.walk.content, r.wanted); err != nil {
				return nil, r.unreadable(err)
			}
		}
		if batch, err = r.rowSource.Next(); !errors.Is(err, io.EOF) {
			return batch, r.named(err)
		}
		r.closeMember()
	}
}

// unreadable returns the failure to open a member, which must not be passed over as one bad row.
func (r *memberRows) unreadable(err error) error {
	if bad, is := errors.AsType[*badRow](err); is {
		bad.final = true
	}
	return r.named(err)
}

func (r *memberRows) named(err error) error {
	if _, isBad := errors.AsType[*badRow](err); err == nil || isBad {
		return err
	}
	return fmt.Errorf("member %q: %w", r.walk.name, err)
}

func (r *memberRows) closeMember() {
	own := r.rowSource.close()
	if r.rowSource = nil; r.walk.passed == 1 {
		r.read.Absent = own.Absent
	} else {
		r.read.Absent = absentInBoth(r.read.Absent, own.Absent)
	}
	if own.LastRow.isTotal() && (r.read.LastRow == nil || !r.read.LastRow.Leads) {
		r.read.LastRow, own.LastRow.Member = own.LastRow, r.walk.name
	}
	r.read.Skipped, r.read.defaulted = r.read.Skipped+own.Skipped, r.read.defaulted+own.defaulted
	for _, note := range own.Notes {
		const mostNotes = 20
		if len(r.read.Notes) < mostNotes && !slices.Contains(r.read.Notes, note) {
			r.read.Notes = append(r.read.Notes, note)
		}
	}
}

func (r *memberRows) close() extent {
	if r.rowSource != nil {
		r.closeMember()
	}
	r.walk.close()
	r.read.End = r.walk.tar.container.Info.Size
	return r.read
}
