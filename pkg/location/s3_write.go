package location

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5" //nolint:gosec // See digest.
	"encoding/base64"
	"io"
	neturl "net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

const (
	partsInFlight = 3
	maximumParts  = 10000
	// partsPerSize parts are uploaded before their size doubles, so that any file fits in maximumParts.
	partsPerSize = 1000
	abortTime    = 10 * time.Second
)

type s3Sizes struct {
	uploadPart int
	// copyPart is also the largest object that is copied in one call; S3 allows 5 GB.
	copyPart int64
	listPage int32
}

var defaultS3Sizes = s3Sizes{uploadPart: 8 << 20, copyPart: 512 << 20, listPage: 1000}

// rewound returns the input with a fresh body, since a failed request may still be reading the old one.
func rewound[In any](input *In) *In {
	fresh := func(body io.Reader) io.Reader {
		content, _ := body.(*bytes.Reader)
		return io.NewSectionReader(content, 0, content.Size())
	}
	again := *input
	switch again := any(&again).(type) {
	case *s3.PutObjectInput:
		again.Body = fresh(again.Body)
	case *s3.UploadPartInput:
		again.Body = fresh(again.Body)
	}
	return &again
}

func isSlow(input any) bool {
	switch input.(type) {
	case *s3.CopyObjectInput, *s3.UploadPartCopyInput, *s3.CompleteMultipartUploadInput:
		return true
	}
	return false
}

// digest lets the server refuse damaged bytes, and a bucket with Object Lock takes none without it.
// Directory buckets alone do not know it.
func digest(at address, content []byte) *string {
	if strings.HasSuffix(at.authority, "--x-s3") {
		return nil
	}
	sum := md5.Sum(content) //nolint:gosec // The protocol's choice, and not for secrecy.
	return aws.String(base64.StdEncoding.EncodeToString(sum[:]))
}

func (d *s3Driver) create(ctx context.Context, at address) (Writer, error) {
	final := at.sibling(finalName(at.name(), func() []entry { return nil }))
	return &s3Writer{ctx: ctx, driver: d, at: at, partSize: d.sizes.uploadPart}, d.refuseFolder(ctx, final)
}

// s3Writer sends a small file in one request, and a larger one in parts while it is being written.
type s3Writer struct {
	ctx      context.Context
	driver   *s3Driver
	at       address
	partSize int
	buffer   []byte
	upload   *upload
}

func (w *s3Writer) Write(data []byte) (done int, err error) {
	for done < len(data) {
		if len(w.buffer) == w.partSize {
			if err := w.sendPart(); err != nil {
				return done, err
			}
			if w.upload.count%partsPerSize == 0 {
				w.partSize *= 2
			}
			w.buffer = make([]byte, 0, w.partSize)
		}
		count := min(len(data)-done, w.partSize-len(w.buffer))
		w.buffer = append(w.buffer, data[done:done+count]...)
		done += count
	}
	return done, nil
}

func (w *s3Writer) sendPart() (err error) {
	if w.upload == nil {
		if w.upload, err = w.driver.startUpload(w.ctx, w.at); err != nil {
			return err
		}
	}
	content := w.buffer
	return w.upload.add(func(number *int32) (*string, error) {
		part, err := send(w.upload.ctx, w.driver, w.at.authority, (*s3.Client).UploadPart, &s3.UploadPartInput{
			Bucket: &w.at.authority, Key: w.at.key(), UploadId: w.upload.id, PartNumber: number,
			Body: bytes.NewReader(content), ContentMD5: digest(w.at, content),
		})
		if err != nil {
			return nil, err
		}
		return part.ETag, nil
	})
}

func (w *s3Writer) Commit() error {
	if w.upload == nil {
		_, err := send(w.ctx, w.driver, w.at.authority, (*s3.Client).PutObject,
			&s3.PutObjectInput{Bucket: &w.at.authority, Key: w.at.key(), Body: bytes.NewReader(w.buffer), ContentMD5: digest(w.at, w.buffer)})
		return err
	}
	if err := w.sendPart(); err != nil {
		return err
	}
	return w.upload.complete(w.ctx)
}

func (w *s3Writer) Abort() {
	if w.upload != nil {
		w.upload.abort()
	}
}

func (d *s3Driver) move(ctx context.Context, from, to address) error {
	info, err := d.head(ctx, from)
	if err != nil {
		return err
	}
	if info.Size > d.sizes.copyPart {
		err = d.copyInParts(ctx, from, to, info.Size)
	} else {
		_, err = send(ctx, d, to.authority, (*s3.Client).CopyObject, &s3.CopyObjectInput{Bucket: &to.authority, Key: to.key(), CopySource: copySource(from)})
	}
	if err != nil {
		return err
	}
	return d.remove(ctx, from)
}

func copySource(from address) *string {
	return aws.String(strings.NewReplacer("+", "%20", "%2F", "/").Replace(neturl.QueryEscape(from.authority + from.path)))
}

func (d *s3Driver) copyInParts(ctx context.Context, from, to address, size int64) (err error) {
	upload, err := d.startUpload(ctx, to)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			upload.abort()
		}
	}()
	partSize := max(d.sizes.copyPart, size/maximumParts+1)
	for start := int64(0); start < size && err == nil; start += partSize {
		span := rangeHeader(start, min(start+partSize, size))
		err = upload.add(func(number *int32) (*string, error) {
			part, err := send(upload.ctx, d, to.authority, (*s3.Client).UploadPartCopy, &s3.UploadPartCopyInput{
				Bucket: &to.authority, Key: to.key(), UploadId: upload.id, PartNumber: number, CopySource: copySource(from), CopySourceRange: &span,
			})
			if err != nil || part.CopyPartResult == nil {
				return nil, err
			}
			return part.CopyPartResult.ETag, nil
		})
	}
	if err = cmp.Or(upload.group.Wait(), err); err != nil {
		return err
	}
	// A rival may have finished this move during the copy.
	if _, err := d.head(ctx, from); err != nil {
		return err
	}
	return upload.complete(ctx)
}
