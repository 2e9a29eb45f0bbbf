package blob_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"viewd/internal/blob"
	"viewd/internal/blob/blobtest"
)

func TestContract(t *testing.T) {
	t.Run("folder", func(t *testing.T) {
		blobtest.CheckContract(t, blob.Folder(filepath.Join(t.TempDir(), "new", "folder")))
	})
	t.Run("memory", func(t *testing.T) { blobtest.CheckContract(t, new(blobtest.Memory).Client(nil)) })
}

func TestFolderHidesHalfWrittenFilesAndClearsOldOnes(t *testing.T) {
	dir := t.TempDir()
	old, fresh := filepath.Join(dir, ".partial-1"), filepath.Join(dir, ".partial-2")
	yesterday := time.Now().Add(-24 * time.Hour)
	if err := errors.Join(os.WriteFile(old, nil, 0o600), os.WriteFile(fresh, nil, 0o600), os.Chtimes(old, yesterday, yesterday)); err != nil {
		t.Fatal(err)
	}
	if objects, err := blob.Folder(dir).List(t.Context(), "."); err != nil || len(objects) > 0 {
		t.Fatalf("listed %v, %v", objects, err)
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "*")); len(left) != 1 || left[0] != fresh {
		t.Fatalf("left %v", left)
	}
}

func TestAFileIsNotAnEmptyFolder(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := blob.Folder(file).List(t.Context(), "shop"); !errors.Is(err, blob.ErrRefused) {
		t.Fatalf("got %v", err)
	}
}

func TestParseLocation(t *testing.T) {
	for text, want := range map[string]blob.Location{
		"/mnt/checkpoints": {Folder: "/mnt/checkpoints"},
		"s3://b":           {Bucket: "b"},
		"s3://b//x/y z/":   {Bucket: "b", Prefix: "x/y z"},
		"s3://b/x?endpoint=http://store:9000&region=auto&use_path_style=false": {
			Bucket: "b", Prefix: "x", Endpoint: "http://store:9000", Region: "auto", Style: blob.HostStyle,
		},
	} {
		if got, err := blob.ParseLocation(text); err != nil || got != want {
			t.Errorf("%s is %#v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"":                                     "must be s3://bucket/prefix",
		"gs://b":                               "must be s3://bucket/prefix",
		"s3:/b":                                "must be s3://bucket/prefix",
		"s3:///x":                              "a bucket's name",
		"s3://host:9000/b":                     "a server goes in ?endpoint=",
		"s3://id:hunter2@b":                    "credentials in the AWS environment",
		"s3://b?endpoint=host:9000":            "an address such as",
		"s3://b?endpoint=http://id:hunter2@h/": "without credentials",
		"s3://b?secret=hunter2":                `unknown parameter, "secret"`,
		"s3://b?region=a&region=b":             "twice",
		"s3://b?region=a/b":                    "a name such as",
		"s3://b?use_path_style=maybe":          "true or false",
	} {
		if _, err := blob.ParseLocation(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}
