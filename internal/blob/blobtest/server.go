package blobtest

import (
	"bytes"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"
)

// BucketName is the one bucket of a server.
const BucketName = "checkpoints"

// StartServer runs a real S3-compatible server on loopback for the length of a test, sets
// the environment to its credentials, and returns its endpoint.
func StartServer(t *testing.T) string {
	t.Helper()
	UseStaticCredentials(t)
	dir, port := t.TempDir(), freePort(t)
	if err := os.Mkdir(filepath.Join(dir, BucketName), 0o750); err != nil {
		t.Fatal(err)
	}
	_, here, _, _ := runtime.Caller(0)
	server := exec.CommandContext(t.Context(), filepath.Join(filepath.Dir(here), "../../../scripts/s3"), "serve", dir, port)
	var output bytes.Buffer
	server.Stdout, server.Stderr, server.WaitDelay = &output, &output, time.Second
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = server.Wait() // it is killed
	}()
	t.Cleanup(func() { <-ended })

	endpoint := "http://127.0.0.1:" + port
	// The first start installs the server.
	for deadline := time.After(5 * time.Minute); !serving(endpoint); {
		select {
		case <-ended:
			t.Fatalf("the S3 server ended:\n%s", &output)
		case <-deadline:
			t.Fatal("the S3 server did not start")
		case <-time.After(50 * time.Millisecond):
		}
	}
	return endpoint
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func serving(endpoint string) bool {
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(endpoint + "/minio/health/cluster")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
