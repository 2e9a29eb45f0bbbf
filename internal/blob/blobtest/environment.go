package blobtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The static credentials of the tests' servers.
const (
	AccessKey = "viewd-test"
	SecretKey = "viewd-test-secret"
)

// UseStaticCredentials replaces the machine's AWS settings for the length of a test, so
// that the SDK reads none of the user's files and asks no host for credentials.
func UseStaticCredentials(t *testing.T) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	absent := filepath.Join(t.TempDir(), "absent")
	t.Setenv("AWS_CONFIG_FILE", absent)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", absent)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ACCESS_KEY_ID", AccessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", SecretKey)
}
