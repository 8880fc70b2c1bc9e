package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/runnel-etl/runnel/pkg/format/archive"
	"github.com/runnel-etl/runnel/pkg/format/compress"
	"github.com/runnel-etl/runnel/pkg/format/stream"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
)

// packing is the detail of a node.Container. No format sees one: a compressed file, or
// a member of a zip or a plain tar, is listed and opened as a file of its own.
type packing struct {
	// Member is nil unless the content is in an archive that can be listed.
	Member *archive.Member `json:"member,omitempty"`
	// Codec is what the name of the file, or of the member, says.
	Codec compress.Codec `json:"codec,omitempty"`
	// Pattern is set for a compressed tar, whose members can only be read in turn.
	Pattern string `json:"pattern,omitempty"`
}

// contentName returns the name of a file, or of the members in it, without what says how that is packed.
func contentName(url, member string) string {
	name, _ := archive.Cut(location.Base(url))
	name, _ = compress.Cut(cmp.Or(member, name))
	return name
}

// checkMember refuses an archive if nothing says what is in it.
func checkMember(builder *node.Builder, file *fileSettings, urls []string) {
	if err := archive.CheckPattern(file.Member.Value); err != nil {
		builder.Errorf(file.Member.Span, "%v", err)
	}
	if len(urls) > 0 {
		if err := needsMember(urls[0], file.Member.Value, file.Format.Value); err != nil {
			builder.Errorf(file.URLs[0].Span, "%v", err)
		}
	}
}

func needsMember(url, member, format string) error {
	if _, kind := archive.Cut(location.Base(url)); kind != (archive.Kind{}) && member == "" && format == "" && formatOf(url, "") == "" {
		return errors.New(`the file is an archive; set "member" to the files in it to read, such as "*.csv"`)
	}
	return nil
}

// listContents is listFiles with each archive replaced by its members that match, and each compressed file by its content.
func listContents(ctx context.Context, files *location.Files, urls []string, member string, format inputFormat) (contents []inputFile, err error) {
	listed, err := listFiles(ctx, files, urls)
	if err != nil {
		return nil, err
	}
	_, streams := format.(interface{ streams() })
	for _, file := range listed {
		var some []inputFile
		switch _, kind := archive.Cut(location.Base(file.URL)); {
		case kind.Listable():
			some, err = listMembers(ctx, files, &file, kind, cmp.Or(member, "*"), streams)
		case kind != archive.Kind{} && !streams:
			err = errNotStreamed
		case kind != archive.Kind{}:
			some = []inputFile{file.holding(packing{Pattern: cmp.Or(member, "*")})}
		case member != "":
			err = errors.New(`"member" is set, but the file's name is not that of a tar or zip archive`)
		default:
			// Parquet is often named for the codec of its pages.
			if _, codec := compress.Cut(location.Base(file.URL)); codec != "" && streams {
				file = file.holding(packing{Codec: codec})
			}
			some = []inputFile{file}
		}
		if err != nil {
			return nil, inFile(&file, err)
		}
		contents = append(contents, some...)
	}
	return contents, refuseJSONAsCSV(format, contents)
}

var errNotStreamed = errors.New("this format cannot be read as a stream; unpack the archive, or make it a plain tar")

func listMembers(ctx context.Context, files *location.Files, file *inputFile, kind archive.Kind, pattern string, streams bool) (found []inputFile, err error) {
	err = withFile(ctx, files, &file.Source, func(reader location.Reader) error {
		members, err := kind.List(reader, file.Info.Size, pattern)
		for _, member := range members {
			packed := packing{Member: &member}
			if streams {
				_, packed.Codec = compress.Cut(member.Name)
			} else if member.Zip != nil {
				return errNotStreamed
			}
			found = append(found, file.holding(packed).member(member.Name))
		}
		return err
	})
	return found, err
}

// holding returns what is packed in a file.
func (f inputFile) holding(packed packing) inputFile {
	f.Container = &node.Container{URL: f.URL, Info: f.Info, Detail: node.Detail(packed)}
	switch {
	case packed.Pattern != "":
		f.Info.Sequential = true
	case packed.Codec != "" || packed.Member.Zip != nil:
		f.Info.Size, f.Info.Sequential = stream.UnknownSize, true
	default:
		f.Info.Size = packed.Member.Stored
	}
	f.End = f.Info.Size
	return f
}

// member returns a file under the name of one of its members.
func (f inputFile) member(name string) inputFile {
	f.URL, f.name = memberURL(f.URL, name), memberName(f.name, name)
	return f
}

// memberName returns what rows and rejects call a member, which may be none, of a file.
func memberName(file, member string) string {
	if member == "" {
		return file
	}
	return file + "/" + member
}

func memberURL(url, member string) string {
	if member != "" && !location.IsLocal(url) {
		url, _, _ = strings.Cut(url, "?")
	}
	return memberName(url, member)
}

// storedSize returns the bytes that a source's file takes where it lies.
func storedSize(source *node.Source) int64 {
	var packed packing
	switch {
	case source.Container == nil || decodeDetail(source.Container.Detail, &packed) != nil:
		return source.Info.Size
	case packed.Member != nil:
		return packed.Member.Stored
	}
	return source.Container.Info.Size
}

// withContent opens what is packed in a file for as long as use runs.
func withContent(file location.Reader, container *node.Container, use func(location.Reader) error) error {
	var packed packing
	if err := decodeDetail(container.Detail, &packed); err != nil {
		return fmt.Errorf("the plan is damaged: %w", err)
	}
	if packed.Pattern != "" {
		return use(&compressedTar{Reader: file, container: container, pattern: packed.Pattern})
	}
	member := cmp.Or(packed.Member, &archive.Member{Stored: container.Info.Size})
	stored := func() *io.SectionReader { return io.NewSectionReader(file, member.Offset, member.Stored) }
	if packed.Codec == "" && member.Zip == nil {
		return use(section{stored()})
	}
	content := stream.New(func() io.Reader {
		if member.Zip != nil {
			return decompressed(packed.Codec, member.Zip.Open(stored()))
		}
		return decompressed(packed.Codec, io.NopCloser(stored()))
	})
	defer content.Close()
	return use(content)
}

// section is a part of a file that someone else closes.
type section struct{ io.ReaderAt }

func (section) Close() error { return nil }

// decompressed returns the content of a stream, and closes that with it. The codec may be none.
func decompressed(codec compress.Codec, in io.ReadCloser) io.ReadCloser {
	if codec == "" {
		return in
	}
	return layered{ReadCloser: compress.NewReader(codec, in), below: in}
}

type layered struct {
	io.ReadCloser
	below io.Closer
}

func (l layered) Close() error { return cmp.Or(l.ReadCloser.Close(), l.below.Close()) }
