//go:build integration

package broker_test

import (
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"

	"viewd/internal/kafkatest"
)

func TestKcat(t *testing.T) {
	b := kafkatest.Embedded(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	kcat := func(input string, args ...string) string {
		command := exec.CommandContext(ctx, "kcat", append([]string{"-q", "-b", b.Addr(), "-t", "orders", "-K:"}, args...)...)
		command.Stdin = strings.NewReader(input)
		out, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", command, err, out)
		}
		return string(out)
	}
	var want string
	for _, codec := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
		line := codec + ":" + strings.Repeat("x", 200) + "\n"
		kcat(line, "-P", "-z", codec)
		want += line
	}
	txn := kafkatest.NewClient(t, []string{b.Addr()}).Begin()
	txn.Produce(kafkatest.Record("orders", "k", "aborted"))
	txn.Abort()
	txn.Produce(kafkatest.Record("orders", "k", "committed"))
	txn.Commit()
	if got := kcat("", "-C", "-e"); got != want+"k:committed\n" {
		t.Errorf("kcat read:\n%s", got)
	}
}
