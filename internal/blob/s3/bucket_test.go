package s3

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"viewd/internal/blob"
	"viewd/internal/blob/blobtest"
)

func open(t *testing.T, text string) *Bucket {
	t.Helper()
	at, err := blob.ParseLocation(text)
	if err != nil {
		t.Fatal(err)
	}
	bucket, err := Open(t.Context(), at)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(bucket.Close)
	return bucket
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func setFile(t *testing.T, variable, text string) {
	t.Setenv(variable, filepath.Join(t.TempDir(), "file"))
	if err := os.WriteFile(os.Getenv(variable), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// No request is made here.
func TestAddresses(t *testing.T) {
	for _, c := range []struct{ location, variable, value, want string }{
		{"s3://b", "AWS_REGION", "", "https://b.s3.us-east-1.amazonaws.com"},
		{"s3://b", "AWS_REGION", "cn-north-1", "https://b.s3.cn-north-1.amazonaws.com.cn"},
		{"s3://a.b?region=eu-west-1", "AWS_REGION", "other", "https://s3.eu-west-1.amazonaws.com/a.b"},
		{"s3://b", "AWS_ENDPOINT_URL", "http://store.test:9000/", "http://store.test:9000/b"},
		{"s3://b?use_path_style=false", "AWS_ENDPOINT_URL_S3", "https://store.test", "https://b.store.test"},
		{"s3://b?endpoint=https://store.test/s3", "AWS_ENDPOINT_URL_S3", "https://other.test", "https://store.test/s3/b"},
	} {
		blobtest.UseStaticCredentials(t)
		t.Setenv(c.variable, c.value)
		if got := open(t, c.location).root.String(); got != c.want {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

const emptyListing = "<ListBucketResult></ListBucketResult>"

func TestCredentialSources(t *testing.T) {
	for name, arrange := range map[string]func(*testing.T){
		"a profile": func(t *testing.T) {
			t.Setenv("AWS_PROFILE", "pod")
			setFile(t, "AWS_SHARED_CREDENTIALS_FILE", "[pod]\naws_access_key_id=found\naws_secret_access_key=s\n")
		},
		"a web identity": func(t *testing.T) {
			setFile(t, "AWS_WEB_IDENTITY_TOKEN_FILE", "token")
			t.Setenv("AWS_REGION", "us-east-1")
			t.Setenv("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/viewd")
			t.Setenv("AWS_ENDPOINT_URL_STS", serve(t, func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprint(w, `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials><AccessKeyId>found</AccessKeyId>
					<SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration>
					</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`)
			}))
		},
		"a container's agent": func(t *testing.T) {
			t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", serve(t, func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprint(w, `{"AccessKeyId":"found","SecretAccessKey":"s"}`)
			}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			blobtest.UseStaticCredentials(t)
			t.Setenv("AWS_ACCESS_KEY_ID", "")
			t.Setenv("AWS_SECRET_ACCESS_KEY", "")
			arrange(t)
			endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(r.Header.Get("Authorization"), "Credential=found/") {
					fmt.Fprint(w, emptyListing)
				}
			})
			if _, err := open(t, "s3://b?endpoint="+endpoint).List(t.Context(), "x"); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestPrivateAuthority(t *testing.T) {
	blobtest.UseStaticCredentials(t)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, emptyListing) }))
	defer server.Close()
	setFile(t, "AWS_CA_BUNDLE", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	if _, err := open(t, "s3://b?endpoint="+server.URL).List(t.Context(), "x"); err != nil {
		t.Fatal(err)
	}
}

func TestListingInPages(t *testing.T) {
	blobtest.UseStaticCredentials(t)
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "<ListBucketResult>", map[string]string{
			"":     "<IsTruncated>true</IsTruncated><NextContinuationToken>a+b=</NextContinuationToken><Contents><Key>p/x/1</Key><Size>1</Size></Contents>",
			"a+b=": "<Contents><Key>p/x/2</Key><Size>2</Size></Contents>",
		}[r.FormValue("continuation-token")], "</ListBucketResult>")
	})
	got, err := open(t, "s3://b/p?endpoint="+endpoint).List(t.Context(), "x")
	if err != nil || !slices.Equal(got, []blob.Object{{Name: "1", Size: 1}, {Name: "2", Size: 2}}) {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestNoFailureLooksLikeAnEmptyBucket(t *testing.T) {
	blobtest.UseStaticCredentials(t)
	for _, c := range []struct {
		status     int
		body, want string
		refused    bool
	}{
		{200, "<html></html>", "did not answer with a listing", false},
		{200, "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>", "cut a listing short", false},
		{503, "<Error><Code>SlowDown</Code></Error>", "SlowDown", false},
		{404, "no such page", "check the endpoint", true},
		{400, "<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-1</Region></Error>", `in the region "eu-west-1"`, true},
		{403, "<Error><Code>SignatureDoesNotMatch</Code><CanonicalRequest>hunter2</CanonicalRequest></Error>", "check the AWS credentials", true},
	} {
		endpoint := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		_, err := open(t, "s3://b?endpoint="+endpoint).List(t.Context(), "x")
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") || errors.Is(err, blob.ErrRefused) != c.refused {
			t.Errorf("%v: got %v", c, err)
		}
	}
}
