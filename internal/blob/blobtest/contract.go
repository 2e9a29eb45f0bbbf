package blobtest

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"viewd/internal/blob"
)

// CheckContract holds an empty bucket to what blob.Bucket promises.
func CheckContract(t *testing.T, bucket blob.Bucket) {
	t.Helper()
	ctx := t.Context()
	wantListing := func(folder string, want ...blob.Object) {
		t.Helper()
		got, err := bucket.List(ctx, folder)
		slices.SortFunc(got, func(a, b blob.Object) int { return strings.Compare(a.Name, b.Name) })
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s lists %v, %v; want %v", folder, got, err, want)
		}
	}
	wantListing("a")
	for _, key := range []string{"a/one", "a/three", "a/b/below", "ab/beside"} {
		if err := bucket.Put(ctx, key, []byte(key)); err != nil {
			t.Fatal(err)
		}
	}
	wantListing("a", blob.Object{Name: "one", Size: 5}, blob.Object{Name: "three", Size: 7})
	if data, err := bucket.Get(ctx, "a/one"); err != nil || string(data) != "a/one" {
		t.Fatalf("got %q, %v", data, err)
	}
	large := bytes.Repeat([]byte("\x00viewd\xff"), 9<<20/7)
	if err := bucket.Put(ctx, "large", large); err != nil {
		t.Fatal(err)
	}
	if data, err := bucket.Get(ctx, "large"); err != nil || !bytes.Equal(data, large) {
		t.Fatalf("got %d bytes of %d, %v", len(data), len(large), err)
	}
	for range 2 {
		if err := bucket.Delete(ctx, "a/one"); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := bucket.Get(ctx, "a/one"); !errors.Is(err, blob.ErrNotFound) {
		t.Fatalf("a deleted object gives %v", err)
	}
	wantListing("a", blob.Object{Name: "three", Size: 7})
}
