// Package s3 is a blob.Bucket on an S3-compatible server.
//
// The AWS SDK finds the credentials and signs the requests. The four calls themselves are
// made here, since the SDK's client for all of S3 would more than double what is compiled.
package s3

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"

	"viewd/internal/blob"
)

// Bucket is the objects under a prefix of a bucket.
type Bucket struct {
	root        url.URL // of the bucket
	prefix      string
	region      string
	credentials aws.CredentialsProvider
	signer      *v4.Signer
	client      *http.Client
}

// Open reads the AWS environment and files. It asks the server nothing.
func Open(ctx context.Context, at blob.Location) (*Bucket, error) {
	settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(at.Region), config.WithHTTPClient(awshttp.NewBuildableClient()))
	if err != nil {
		return nil, fmt.Errorf("reading the AWS configuration: %w", err)
	}
	b := &Bucket{
		prefix: at.Prefix, region: cmp.Or(settings.Region, "us-east-1"), credentials: settings.Credentials,
		signer: v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true }),
		// A redirect means a wrong region or endpoint, and is reported as that.
		client: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}
	if built, ok := settings.HTTPClient.(*awshttp.BuildableClient); ok {
		b.client.Transport = built.GetTransport() // it trusts AWS_CA_BUNDLE
	}
	at.Endpoint = cmp.Or(at.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), aws.ToString(settings.BaseEndpoint))
	b.root, err = rootURL(at, b.region)
	return b, err
}

func rootURL(at blob.Location, region string) (url.URL, error) {
	amazon := "https://s3." + region + ".amazonaws.com"
	if strings.HasPrefix(region, "cn-") {
		amazon += ".cn"
	}
	root, err := blob.ParseEndpoint(cmp.Or(at.Endpoint, amazon))
	if err != nil {
		return url.URL{}, err
	}
	root.Path = strings.TrimSuffix(root.Path, "/")
	// Other servers seldom have a name for each bucket, and no certificate covers a name with dots.
	if at.Style == blob.PathStyle || at.Style == blob.DefaultStyle && (at.Endpoint != "" || strings.Contains(at.Bucket, ".")) {
		root.Path += "/" + at.Bucket
	} else {
		root.Host = at.Bucket + "." + root.Host
	}
	return *root, nil
}

// Close drops the connections.
func (b *Bucket) Close() { b.client.CloseIdleConnections() }

// Put implements blob.Bucket.
func (b *Bucket) Put(ctx context.Context, key string, data []byte) error {
	_, err := b.call(ctx, http.MethodPut, path.Join(b.prefix, key), nil, data)
	return err
}

// Get implements blob.Bucket.
func (b *Bucket) Get(ctx context.Context, key string) ([]byte, error) {
	return b.call(ctx, http.MethodGet, path.Join(b.prefix, key), nil, nil)
}

// Delete implements blob.Bucket.
func (b *Bucket) Delete(ctx context.Context, key string) error {
	_, err := b.call(ctx, http.MethodDelete, path.Join(b.prefix, key), nil, nil)
	if errors.Is(err, blob.ErrNotFound) {
		return nil
	}
	return err
}

// List implements blob.Bucket.
func (b *Bucket) List(ctx context.Context, folder string) (objects []blob.Object, _ error) {
	prefix := path.Join(b.prefix, folder) + "/"
	query := url.Values{"list-type": {"2"}, "prefix": {prefix}, "delimiter": {"/"}}
	for {
		body, err := b.call(ctx, http.MethodGet, "", query, nil)
		if err != nil {
			return nil, err
		}
		// Its name is required, so that some other server's page is not taken for an empty listing.
		var page struct {
			XMLName               xml.Name `xml:"ListBucketResult"`
			IsTruncated           bool
			NextContinuationToken string
			Contents              []struct {
				Key  string
				Size int64
			}
		}
		if err := xml.Unmarshal(body, &page); err != nil {
			return nil, fmt.Errorf("%s did not answer with a listing: %w", b.root.String(), err)
		}
		for _, entry := range page.Contents {
			objects = append(objects, blob.Object{Name: strings.TrimPrefix(entry.Key, prefix), Size: entry.Size})
		}
		switch page.NextContinuationToken {
		case "", query.Get("continuation-token"):
			if page.IsTruncated {
				return nil, fmt.Errorf("%s cut a listing short, and did not say how to go on", b.root.String())
			}
			return objects, nil
		}
		query.Set("continuation-token", page.NextContinuationToken)
	}
}
