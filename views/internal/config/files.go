package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"viewd/views/internal/source"
)

// IsSQL reports whether path is named like a SQL file.
func IsSQL(path string) bool { return strings.EqualFold(filepath.Ext(path), ".sql") }

// SQLFilesIn lists the SQL files in dir, in name order. Hidden ones are editors' leavings.
func SQLFilesIn(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if IsSQL(entry.Name()) && !hidden(entry.Name()) && !entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

func hidden(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }

func (r *reader) addSQLFiles(pattern source.Value) error {
	// The folder's own name is no pattern, whatever characters it holds.
	literal := reader{dir: strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(r.dir)}
	full, err := literal.path(pattern)
	if err != nil {
		return err
	}
	matches, err := filepath.Glob(full)
	if err != nil {
		return pattern.Invalid("paths or patterns such as views/*.sql")
	}
	matches = slices.DeleteFunc(matches, func(path string) bool { return hidden(path) && !hidden(full) })
	if len(matches) == 0 {
		return pattern.Mistakef("no file matches %q", pattern.Text).Hintf("paths are relative to this file")
	}
	for _, path := range matches {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return pattern.Mistakef("%q is a folder", path).Hintf("name its files, as in views/*.sql")
		}
		if !slices.Contains(r.sqlFiles, path) {
			r.sqlFiles = append(r.sqlFiles, path)
		}
	}
	return nil
}
