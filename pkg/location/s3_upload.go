package location

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"
)

// upload is a multipart upload, whose object appears only when it completes.
type upload struct {
	driver *s3Driver
	at     address
	id     *string
	group  *errgroup.Group
	ctx    context.Context // ends when a part fails
	cancel context.CancelFunc
	count  int32

	mutex sync.Mutex
	parts []types.CompletedPart
}

func (d *s3Driver) startUpload(ctx context.Context, at address) (*upload, error) {
	started, err := send(ctx, d, at.authority, (*s3.Client).CreateMultipartUpload, &s3.CreateMultipartUploadInput{Bucket: &at.authority, Key: at.key()})
	if err != nil {
		return nil, err
	}
	u := &upload{driver: d, at: at, id: started.UploadId}
	ctx, u.cancel = context.WithCancel(ctx)
	u.group, u.ctx = errgroup.WithContext(ctx)
	u.group.SetLimit(partsInFlight)
	return u, nil
}

// add starts the next part once there is room for it, and reports an earlier part's failure.
func (u *upload) add(transfer func(number *int32) (etag *string, err error)) error {
	if u.ctx.Err() != nil {
		return context.Cause(u.ctx)
	}
	u.count++
	number := u.count
	u.group.Go(func() error {
		etag, err := transfer(&number)
		u.mutex.Lock()
		defer u.mutex.Unlock()
		u.parts = append(u.parts, types.CompletedPart{PartNumber: &number, ETag: etag})
		return err
	})
	return nil
}

func (u *upload) complete(ctx context.Context) error {
	defer u.cancel()
	if err := u.group.Wait(); err != nil {
		return err
	}
	slices.SortFunc(u.parts, func(a, b types.CompletedPart) int { return int(*a.PartNumber - *b.PartNumber) })
	_, err := send(ctx, u.driver, u.at.authority, (*s3.Client).CompleteMultipartUpload, &s3.CompleteMultipartUploadInput{
		Bucket: &u.at.authority, Key: u.at.key(), UploadId: u.id, MultipartUpload: &types.CompletedMultipartUpload{Parts: u.parts},
	})
	return err
}

func (u *upload) abort() {
	u.cancel()
	_ = u.group.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), abortTime)
	defer cancel()
	u.driver.abortUpload(ctx, u.at.authority, u.at.key(), u.id)
}

// abortUpload only saves storage, and needs a permission of its own, so its failure is nobody's.
func (d *s3Driver) abortUpload(ctx context.Context, bucket string, key, id *string) {
	_, _ = send(ctx, d, bucket, (*s3.Client).AbortMultipartUpload, &s3.AbortMultipartUploadInput{Bucket: &bucket, Key: key, UploadId: id})
}

// abortUploads discards the parts left by writers that crashed, which no listing of objects shows.
func (d *s3Driver) abortUploads(ctx context.Context, prefix address, matches func(name string) bool) {
	input := &s3.ListMultipartUploadsInput{Bucket: &prefix.authority, Prefix: prefix.key(), MaxUploads: &d.sizes.listPage}
	for {
		page, err := send(ctx, d, prefix.authority, (*s3.Client).ListMultipartUploads, input)
		if err != nil {
			return
		}
		for _, upload := range page.Uploads {
			if key := aws.ToString(upload.Key); strings.HasPrefix(key, *prefix.key()) && matches(key[strings.LastIndex(key, "/")+1:]) {
				d.abortUpload(ctx, prefix.authority, upload.Key, upload.UploadId)
			}
		}
		if !aws.ToBool(page.IsTruncated) || aws.ToString(page.NextUploadIdMarker) == aws.ToString(input.UploadIdMarker) {
			return
		}
		input.KeyMarker, input.UploadIdMarker = page.NextKeyMarker, page.NextUploadIdMarker
	}
}
