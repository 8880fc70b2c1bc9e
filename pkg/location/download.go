package location

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"
)

const (
	// noLimit leaves room to read one byte more.
	noLimit = math.MaxInt64 - 1
	// A download is kept for the Open that follows its Stat.
	keptDownloads = 64
	downloadLife  = 10 * time.Minute
)

// download is a web file in a temporary file, with its content's hash for a version.
type download struct {
	file     *os.File
	unlinked bool
	info     Info
	users    atomic.Int32
}

func (d *download) release() {
	if d.users.Add(-1) > 0 {
		return
	}
	_ = d.file.Close()
	if !d.unlinked {
		_ = os.Remove(d.file.Name())
	}
}

func (d *webDriver) download(ctx context.Context, at address, limit int64) (*download, error) {
	response, err := d.getWhole(ctx, at)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return d.save(ctx, at, response, limit)
}

func (d *webDriver) getWhole(ctx context.Context, at address) (*http.Response, error) {
	response, err := d.get(ctx, at, http.Header{})
	if err == nil && response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, statusError(response)
	}
	return response, err
}

func (d *webDriver) save(ctx context.Context, at address, response *http.Response, limit int64) (*download, error) {
	file, err := os.CreateTemp("", "runnel-download-")
	if err != nil {
		return nil, opaque("the temporary folder", err)
	}
	// Where an open file can be unlinked, not even a crash leaves it behind.
	saved := &download{file: file, unlinked: os.Remove(file.Name()) == nil}
	saved.users.Store(1)
	saved.info, err = copyContent(file, at, response, limit)
	if err == nil && response.ContentLength < 0 && len(response.TransferEncoding) == 0 && !isCompressed(at, response) {
		err = d.confirm(ctx, at, saved.info, limit)
	}
	if err != nil {
		saved.release()
		return nil, err
	}
	return saved, nil
}

// confirm reads a file again, because a reply that ends only by closing the
// connection looks the same whether it is whole or broken.
func (d *webDriver) confirm(ctx context.Context, at address, first Info, limit int64) error {
	response, err := d.getWhole(ctx, at)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	second, err := copyContent(io.Discard, at, response, limit)
	if err == nil && second != first {
		return transient(errors.New("the server states no length, and two downloads differ"))
	}
	return err
}

func contentEncoding(response *http.Response) string {
	if encoding := strings.ToLower(response.Header.Get("Content-Encoding")); encoding != "identity" {
		return encoding
	}
	return ""
}

// isCompressed is false for a .gz file, which some servers label as if they had compressed it.
func isCompressed(at address, response *http.Response) bool {
	return strings.TrimPrefix(contentEncoding(response), "x-") == "gzip" && !strings.HasSuffix(strings.ToLower(at.path), ".gz")
}

func copyContent(to io.Writer, at address, response *http.Response, limit int64) (_ Info, err error) {
	if encoding := contentEncoding(response); encoding != "" && strings.TrimPrefix(encoding, "x-") != "gzip" {
		return Info{}, fmt.Errorf("the server insists on the content encoding %q; only gzip is understood", encoding)
	}
	var content io.Reader = response.Body
	if isCompressed(at, response) {
		if content, err = gzip.NewReader(content); err != nil {
			return Info{}, transient(err)
		}
	} else if response.ContentLength > limit {
		return Info{}, tooLarge(limit)
	}
	hash := xxh3.New()
	size, err := io.Copy(io.MultiWriter(to, hash), io.LimitReader(content, limit+1))
	switch {
	case errors.As(err, new(*fs.PathError)):
		return Info{}, err
	case err != nil:
		return Info{}, transient(fmt.Errorf("the reply broke off at byte %d: %w", size, err))
	case size > limit:
		return Info{}, tooLarge(limit)
	}
	// The copy is not Sequential. Whether a file is downloaded can depend on its
	// age, which must not change how it is split, and so the order of a result.
	return Info{Size: size, Version: fmt.Sprintf("%s%x", versionContent, hash.Sum128().Bytes())}, nil
}

func (d *webDriver) openDownload(ctx context.Context, at address, version Info) (source, error) {
	if file := d.downloads.find(at.String(), version); file != nil {
		return &downloadReader{download: file}, nil
	}
	file, err := d.download(ctx, at, noLimit)
	if err != nil {
		return nil, err
	}
	if err := expect(version)(file.info, nil); err != nil {
		file.release()
		return nil, err
	}
	file.users.Add(1)
	d.downloads.keep(at.String(), file)
	return &downloadReader{download: file}, nil
}

type downloadReader struct {
	download *download
	closed   sync.Once
}

func (r *downloadReader) ReadAt(buffer []byte, offset int64) (int, error) {
	return r.download.file.ReadAt(buffer, offset)
}

// verify has nothing to do: the copy is the version, whatever the server holds by now.
func (*downloadReader) verify() error { return nil }

func (r *downloadReader) Close() error {
	r.closed.Do(r.download.release)
	return nil
}

// downloads holds the latest download of each URL for a while.
type downloads struct {
	mutex sync.Mutex
	kept  []keptDownload // oldest first
}

type keptDownload struct {
	url    string
	file   *download
	expiry *time.Timer
}

// keep takes over the caller's share of file.
func (d *downloads) keep(url string, file *download) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.drop(func(kept keptDownload) bool { return kept.url == url })
	if len(d.kept) == keptDownloads {
		oldest := d.kept[0].file
		d.drop(func(kept keptDownload) bool { return kept.file == oldest })
	}
	d.kept = append(d.kept, keptDownload{url, file, time.AfterFunc(downloadLife, func() {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		d.drop(func(kept keptDownload) bool { return kept.file == file })
	})})
}

// find returns a share of the download, which the caller releases, or nil.
func (d *downloads) find(url string, version Info) *download {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, kept := range d.kept {
		if kept.url == url && kept.file.info.Version == version.Version {
			kept.file.users.Add(1)
			return kept.file
		}
	}
	return nil
}

func (d *downloads) dropAll() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.drop(func(keptDownload) bool { return true })
}

// drop needs the mutex held.
func (d *downloads) drop(unwanted func(keptDownload) bool) {
	d.kept = slices.DeleteFunc(d.kept, func(kept keptDownload) bool {
		if !unwanted(kept) {
			return false
		}
		kept.expiry.Stop()
		kept.file.release()
		return true
	})
}
