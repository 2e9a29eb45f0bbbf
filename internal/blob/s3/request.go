package s3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/aws/smithy-go/encoding/httpbinding"

	"viewd/internal/blob"
)

const (
	// requestTimeout ends a request that hangs. It lets an object of 8 MiB pass at 70 kB/s.
	requestTimeout = 2 * time.Minute
	// retries keeps one dropped connection from failing an upload of thousands of objects.
	retries = 2
)

// call asks about an object, or with no key about the bucket, and returns the answer's body.
func (b *Bucket) call(ctx context.Context, method, key string, query url.Values, body []byte) ([]byte, error) {
	for retry := 0; ; retry++ {
		answer, err := b.callOnce(ctx, method, key, query, body)
		if err == nil || retry == retries || errors.Is(err, blob.ErrNotFound) || errors.Is(err, blob.ErrRefused) {
			return answer, err
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(50 * time.Millisecond << (2 * retry)):
		}
	}
}

func (b *Bucket) callOnce(ctx context.Context, method, key string, query url.Values, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	target := b.root
	target.Path += "/" + key
	target.RawPath, target.RawQuery = httpbinding.EscapePath(target.Path, false), query.Encode()
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err == nil {
		err = b.sign(request, body)
	}
	if err != nil {
		return nil, err
	}
	response, err := b.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer := bytes.NewBuffer(make([]byte, 0, min(max(response.ContentLength, 0), blob.MaxSize)+bytes.MinRead))
	if _, err = answer.ReadFrom(io.LimitReader(response.Body, blob.MaxSize)); err == nil && response.StatusCode/100 != 2 {
		err = b.failure(response, answer.Bytes())
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s://%s%s: %w", method, target.Scheme, target.Host, target.RawPath, err)
	}
	return answer.Bytes(), nil
}

// sign covers the body too, so the server refuses one that was changed on its way.
func (b *Bucket) sign(request *http.Request, body []byte) error {
	credentials, err := b.credentials.Retrieve(request.Context())
	if err != nil {
		return fmt.Errorf("found no AWS credentials (set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give the pod a role): %w", err)
	}
	sum := sha256.Sum256(body)
	hash := hex.EncodeToString(sum[:])
	request.Header.Set("X-Amz-Content-Sha256", hash)
	return b.signer.SignHTTP(request.Context(), credentials, request, hash, "s3", b.region, time.Now())
}

// failure takes only the code and the message from an answer: the rest may repeat the request's token.
func (b *Bucket) failure(response *http.Response, body []byte) error {
	var answer struct{ Code, Message, Region string }
	_ = xml.Unmarshal(body, &answer) // a proxy's answer has only its status
	said := response.Status
	if answer.Code != "" {
		said = fmt.Sprintf("%.100s (%.300s)", answer.Code, answer.Message)
	}
	region := cmp.Or(response.Header.Get("X-Amz-Bucket-Region"), answer.Region, b.region)
	var remedy string
	switch status := response.StatusCode; {
	case answer.Code == "NoSuchKey":
		return blob.ErrNotFound
	case answer.Code == "NoSuchBucket":
		remedy = "create the bucket, or name another"
	case status >= 500, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, status == http.StatusConflict,
		answer.Code == "RequestTimeout", answer.Code == "ExpiredToken", answer.Code == "XAmzContentSHA256Mismatch":
		return fmt.Errorf("the server answered %s", said)
	case region != b.region && status != http.StatusForbidden:
		remedy = fmt.Sprintf("the bucket is in the region %.50q, so add ?region= or set AWS_REGION", region)
	case status == http.StatusForbidden, status == http.StatusUnauthorized:
		remedy = "check the AWS credentials, and that they may list, get, put and delete under the prefix"
	default:
		remedy = "check the endpoint, the region and use_path_style"
	}
	return fmt.Errorf("%w: %s; %s", blob.ErrRefused, said, remedy)
}
