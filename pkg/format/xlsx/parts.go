package xlsx

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// openPart can trust a part's stated size, since package zip refuses to read past it.
func (w *Workbook) openPart(name string, limit uint64) (io.ReadCloser, error) {
	part := w.parts[partKey(name)]
	if part == nil {
		return nil, fmt.Errorf("%w: it lacks %s", errNoWorkbook, name)
	}
	switch size, packed := part.UncompressedSize64, min(part.CompressedSize64, uint64(w.size)); {
	case size > harmlessBytes && size/mostRatio > packed:
		return nil, fmt.Errorf("%s would unpack to more than %d times its size, as a zip bomb does", name, mostRatio)
	case size > limit:
		return nil, fmt.Errorf("%s would unpack to more than the limit of %d MiB", name, limit>>20)
	}
	return part.Open()
}

func (w *Workbook) decodePart(name string, into any) error {
	part, err := w.openPart(name, mostOutlineBytes)
	if err != nil {
		return err
	}
	defer part.Close()
	if err := xml.NewDecoder(part).Decode(into); err != nil {
		return damaged(name, err)
	}
	return verify(name, part)
}

// verify reads the rest of a part, since package zip compares its checksum only at the end.
func verify(name string, part io.Reader) error {
	_, err := io.Copy(io.Discard, part)
	return damaged(name, err)
}

func damaged(part string, err error) error {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return fmt.Errorf("the workbook cannot be read at %s: %w", part, err)
	}
	return nil
}

type relations []struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// relationsOf returns the parts that a part, or for "" the archive, refers to.
func (w *Workbook) relationsOf(part string) (relations, error) {
	var list struct {
		Relations relations `xml:"Relationship"`
	}
	folder, name := path.Split(part)
	err := w.decodePart(folder+"_rels/"+name+".rels", &list)
	for i := range list.Relations {
		if target := &list.Relations[i].Target; !path.IsAbs(*target) {
			*target = path.Join(folder, *target)
		}
	}
	return list.Relations, err
}

func (r relations) target(kind string) string {
	for _, each := range r {
		if path.Base(each.Type) == kind {
			return each.Target
		}
	}
	return ""
}
