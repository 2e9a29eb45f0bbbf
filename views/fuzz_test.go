package views_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"viewd/views"
)

// FuzzCompile holds any SQL to a sound plan or a mistake with a position.
func FuzzCompile(f *testing.F) {
	for _, name := range []string{"names", "recursion", "options", "keys", "refused"} {
		cases, err := os.ReadFile("testdata/" + name + ".txt")
		if err != nil {
			f.Fatal(err)
		}
		for line := range strings.Lines(string(cases)) {
			if strings.HasPrefix(line, "SELECT") || strings.HasPrefix(line, "WITH") || strings.HasPrefix(line, "CREATE") {
				f.Add(line)
			}
		}
	}
	f.Fuzz(func(t *testing.T, sql string) {
		if pipeline, err := compile(t, sql); (pipeline == nil) == (err == nil) {
			t.Errorf("got both or neither of a plan and an error: %v", err)
		}
	})
}

// FuzzConfig holds any viewd.yaml to a project or a mistake with a position.
func FuzzConfig(f *testing.F) {
	f.Add(fullYAML)
	f.Add("? name\n: &a !!str >\n  x\nstate: {<<: *a, dir}\nsql:\n-\n- [a]\n")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, yaml string) {
		yaml = strings.NewReplacer("/", "", `\`, "").Replace(yaml) // so that no path leaves the folder
		write(t, filepath.Join(dir, "viewd.yaml"), yaml)
		_, err := views.Load(dir, environment)
		if _, located := errors.AsType[*views.Mistake](err); err != nil && !located {
			t.Errorf("the error has no position: %v", err)
		}
	})
}
