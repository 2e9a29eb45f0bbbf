package examples

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"viewd/internal/pipeline"
	"viewd/views"
)

func TestExamplesGiveTheirExpectedOutput(t *testing.T) {
	for _, config := range glob(t, "*/viewd.yaml") {
		t.Run(filepath.Dir(config), func(t *testing.T) {
			project, err := views.Load(config, os.LookupEnv)
			if err != nil {
				t.Fatal(err)
			}
			for _, input := range glob(t, filepath.Join(filepath.Dir(config), "tests", "*.in.jsonl")) {
				var got bytes.Buffer
				if err := pipeline.Replay(project.Plan, bytes.NewReader(read(t, input)), &got, 2, slog.New(slog.DiscardHandler)); err != nil {
					t.Fatal(err)
				}
				if want := read(t, strings.TrimSuffix(input, ".in.jsonl")+".out.jsonl"); !bytes.Equal(got.Bytes(), want) {
					t.Errorf("%s gave\n%swant\n%s", input, &got, want)
				}
			}
		})
	}
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
