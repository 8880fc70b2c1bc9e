package location

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
)

const (
	defaultRegion = "us-east-1"
	// slowCallFactor lengthens the stall time for calls in which the server copies data in silence.
	slowCallFactor = 20
)

type s3Driver struct {
	options Options
	limits  patience
	sizes   s3Sizes
	session lazy[s3Session]
	// regions maps a bucket to its region, where that is not the configured one.
	regions sync.Map
}

type s3Session struct {
	client        *s3.Client
	quick, slow   *http.Client
	authenticated atomic.Bool
}

// connect is the only place that loads AWS settings.
func (d *s3Driver) connect(ctx context.Context) (*s3Session, error) {
	settings, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion(defaultRegion), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, opaque("AWS settings", err)
	}
	var bundle *x509.CertPool // AWS_CA_BUNDLE
	if client, ok := settings.HTTPClient.(*awshttp.BuildableClient); ok {
		bundle = client.GetTransport().TLSClientConfig.RootCAs
	}
	quick, err := newTransport(bundle, d.options.CAPath, d.limits.stall)
	if err != nil {
		return nil, err
	}
	slow := quick.Clone()
	slow.DialContext = dialer(d.limits.stall * slowCallFactor)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	session := &s3Session{quick: &http.Client{Transport: quick, CheckRedirect: stay}, slow: &http.Client{Transport: slow, CheckRedirect: stay}}
	session.client = s3.NewFromConfig(settings, func(o *s3.Options) {
		if d.options.S3Endpoint != "" {
			o.BaseEndpoint = &d.options.S3Endpoint
		}
		o.UsePathStyle = o.BaseEndpoint != nil
		o.HTTPClient = session.quick
		o.Retryer = aws.NopRetryer{}
		// Many compatible stores refuse the newer checksums.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	return session, nil
}

// authenticate tells credentials that were never there from a refresh that failed.
func (s *s3Session) authenticate(ctx context.Context) error {
	_, err := s.client.Options().Credentials.Retrieve(ctx)
	switch {
	case err == nil:
		s.authenticated.Store(true)
		return nil
	case s.authenticated.Load():
		return transient(opaque("refresh the AWS credentials", err))
	}
	return opaque("no AWS credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE", err)
}

// send makes one call of the S3 API, given as a method expression, with retries.
func send[In, Out any](ctx context.Context, d *s3Driver, bucket string,
	method func(*s3.Client, context.Context, *In, ...func(*s3.Options)) (*Out, error), input *In,
) (output *Out, err error) {
	session, err := d.session.get(func() (*s3Session, error) { return d.connect(ctx) })
	if err != nil {
		return nil, err
	}
	err = d.limits.retry.do(ctx, func() (err error) {
		if err := session.authenticate(ctx); err != nil {
			return err
		}
		output, err = method(session.client, ctx, rewound(input), func(o *s3.Options) {
			if region, ok := d.regions.Load(bucket); ok {
				o.Region, _ = region.(string)
			}
			if isSlow(input) {
				o.HTTPClient = session.slow
			}
		})
		return d.classify(bucket, err)
	})
	return output, err
}

func (d *s3Driver) classify(bucket string, err error) error {
	if err == nil {
		return nil
	}
	reply, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok {
		return err
	}
	status := reply.HTTPStatusCode()
	if status == 0 {
		return classifyNetwork(reply.Err)
	}
	code, cause := "", reply.Err
	if failure, ok := errors.AsType[smithy.APIError](err); ok {
		code, cause = failure.ErrorCode(), errors.New(strings.TrimSuffix(failure.ErrorCode()+": "+failure.ErrorMessage(), ": "))
	}
	if region := reply.Response.Header.Get("X-Amz-Bucket-Region"); region != "" && status >= 300 && status <= http.StatusBadRequest {
		if known, _ := d.regions.Swap(bucket, region); known != region || status != http.StatusBadRequest {
			return transient(cause)
		}
	}
	switch {
	case code == "NoSuchBucket":
		return fmt.Errorf("there is no bucket %q", bucket)
	case code == "NoSuchUpload":
		return fmt.Errorf("%w: %w", ErrUnavailable, cause)
	case code == "RequestTimeout", code == "OperationAborted", status == http.StatusOK: // A reply can fail after its status.
		return transient(cause)
	}
	return classifyStatus(status, cause)
}

func (a address) key() *string { return aws.String(strings.TrimPrefix(a.path, "/")) }

func (d *s3Driver) head(ctx context.Context, at address) (Info, error) {
	object, err := send(ctx, d, at.authority, (*s3.Client).HeadObject, &s3.HeadObjectInput{Bucket: &at.authority, Key: at.key()})
	if err != nil {
		return Info{}, err
	}
	if object.ETag == nil || object.ContentLength == nil {
		return Info{}, errors.New("the server reports no ETag or size for it")
	}
	return Info{Size: *object.ContentLength, Version: *object.ETag}, nil
}

func (d *s3Driver) stat(ctx context.Context, at address) (Info, error) {
	if at.name() == "" {
		return Info{}, errFolder
	}
	info, err := d.head(ctx, at)
	if errors.Is(err, fs.ErrNotExist) {
		if err := d.refuseFolder(ctx, at); err != nil {
			return Info{}, err
		}
	}
	return info, err
}

// refuseFolder also finds a missing bucket. It passes a user who may not list.
func (d *s3Driver) refuseFolder(ctx context.Context, at address) error {
	below, err := send(ctx, d, at.authority, (*s3.Client).ListObjectsV2,
		&s3.ListObjectsV2Input{Bucket: &at.authority, Prefix: aws.String(*at.key() + "/"), MaxKeys: aws.Int32(1)})
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil
	case err == nil && len(below.Contents) > 0:
		return errFolder
	}
	return err
}

func (d *s3Driver) open(ctx context.Context, at address, version Info) (source, error) {
	check := func() error { return expect(version)(d.head(ctx, at)) }
	fetch := func(start, end int64) (io.ReadCloser, error) {
		part, err := send(ctx, d, at.authority, (*s3.Client).GetObject,
			&s3.GetObjectInput{Bucket: &at.authority, Key: at.key(), IfMatch: &version.Version, Range: aws.String(rangeHeader(start, end))})
		if err != nil {
			return nil, err
		}
		if aws.ToString(part.ETag) != version.Version {
			err = ErrChanged
		} else if part.ContentRange != nil || start > 0 {
			err = checkRange(aws.ToString(part.ContentRange), start, version.Size)
		}
		if err != nil {
			_ = part.Body.Close()
			return nil, err
		}
		return part.Body, nil
	}
	return &rangeReader{size: version.Size, fetch: fetch, check: check}, check()
}

func (d *s3Driver) list(ctx context.Context, prefix address) ([]entry, error) {
	var entries []entry
	folder := *prefix.folder().key()
	input := &s3.ListObjectsV2Input{Bucket: &prefix.authority, Prefix: prefix.key(), Delimiter: aws.String("/"), MaxKeys: &d.sizes.listPage}
	for {
		page, err := send(ctx, d, prefix.authority, (*s3.Client).ListObjectsV2, input)
		if err != nil {
			return nil, err
		}
		for _, object := range page.Contents {
			// Consoles mark a folder with an empty object of its name.
			if name := strings.TrimPrefix(aws.ToString(object.Key), folder); name != "" && !strings.HasSuffix(name, "/") {
				entries = append(entries, entry{name: name})
			}
		}
		for _, below := range page.CommonPrefixes {
			entries = append(entries, entry{name: strings.TrimSuffix(strings.TrimPrefix(aws.ToString(below.Prefix), folder), "/"), folder: true})
		}
		if !aws.ToBool(page.IsTruncated) {
			return entries, nil
		}
		if input.ContinuationToken = page.NextContinuationToken; aws.ToString(input.ContinuationToken) == "" {
			return nil, errors.New("the server cut the listing short and gave no way to continue it")
		}
	}
}

func (d *s3Driver) remove(ctx context.Context, at address) error {
	_, err := send(ctx, d, at.authority, (*s3.Client).DeleteObject, &s3.DeleteObjectInput{Bucket: &at.authority, Key: at.key()})
	return err
}

func (d *s3Driver) close() error {
	if session := d.session.made(); session != nil {
		session.quick.CloseIdleConnections()
		session.slow.CloseIdleConnections()
	}
	return nil
}
