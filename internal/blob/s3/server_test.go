//go:build integration

package s3

import (
	"errors"
	"net/url"
	"os"
	"regexp"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"viewd/internal/blob"
	"viewd/internal/blob/blobtest"
)

func TestOnARealServer(t *testing.T) {
	endpoint := blobtest.StartServer(t)
	at := func(prefix string) *Bucket {
		return open(t, "s3://"+blobtest.BucketName+"/"+url.PathEscape(prefix)+"?endpoint="+endpoint)
	}
	for _, prefix := range []string{"", "a b+c&d=é%/(x)"} {
		blobtest.CheckContract(t, at(prefix))
	}

	// The policy in the manual is enough, and holds viewd to its prefix.
	page, err := os.ReadFile("../../../docs/remote.md")
	if err != nil {
		t.Fatal(err)
	}
	policy := regexp.MustCompile("(?s)```json\n(.*?)```").FindSubmatch(page)[1]
	role, err := sts.New(sts.Options{
		BaseEndpoint: &endpoint, Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider(blobtest.AccessKey, blobtest.SecretKey, ""),
	}).AssumeRole(t.Context(), &sts.AssumeRoleInput{RoleArn: aws.String("arn:aws:iam::0:role/viewd"), RoleSessionName: aws.String("viewd"), Policy: aws.String(string(policy))})
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_ACCESS_KEY_ID", *role.Credentials.AccessKeyId)
	t.Setenv("AWS_SECRET_ACCESS_KEY", *role.Credentials.SecretAccessKey)
	t.Setenv("AWS_SESSION_TOKEN", *role.Credentials.SessionToken)
	blobtest.CheckContract(t, at("production"))
	if err := at("staging").Put(t.Context(), "a", nil); !errors.Is(err, blob.ErrRefused) {
		t.Errorf("outside the prefix, a put gives %v", err)
	}
}
