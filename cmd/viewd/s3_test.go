//go:build integration

package main

import (
	"strings"
	"testing"

	"viewd/internal/blob/blobtest"
	"viewd/internal/kafkatest"
)

func TestRemoteOnS3(t *testing.T) {
	if kafkatest.External() {
		t.Skip("the broker makes no difference to this")
	}
	endpoint := blobtest.StartServer(t)
	f := fedFixture(t, kafkatest.Brokers(t))
	f.useRemote("s3://absent/shop?endpoint=" + endpoint)
	viewd(t, "run", f.dir).exits(exitFailed, "s3://absent/shop", "NoSuchBucket", "create the bucket")

	f.useRemote("s3://" + blobtest.BucketName + "/shop?endpoint=" + endpoint)
	for variable, code := range map[string]string{"AWS_ACCESS_KEY_ID": "InvalidAccessKeyId", "AWS_SECRET_ACCESS_KEY": "SignatureDoesNotMatch"} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, "hunter2")
			failed := viewd(t, "run", "--log-level", "debug", f.dir).exits(exitFailed, code, "check the AWS credentials")
			equal(t, strings.Contains(failed.stderr.String(), "hunter2"), false)
		})
	}
	checkRestores(t, f)

	// With a checkpoint of its own, a pod needs nothing of the remote.
	t.Setenv("AWS_SECRET_ACCESS_KEY", "rotated")
	f.put(1, "6")
	viewd(t, "run", "--once", f.dir).exits(exitDone, "cannot upload a checkpoint", "SignatureDoesNotMatch")
	contains(t, f.published(), `{"g":"a","n":9}`)
}
