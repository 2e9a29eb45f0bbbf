package config

import (
	"path/filepath"

	"viewd/internal/blob"
	"viewd/views/internal/source"
)

func (r *reader) remote(v source.Value) (blob.Location, error) {
	at, err := blob.ParseLocation(v.Text)
	switch {
	case err != nil:
		return at, v.Mistakef("%s is wrong: %v", v.Name, err)
	case at.Folder != "" && !filepath.IsAbs(at.Folder):
		at.Folder = filepath.Join(r.dir, at.Folder)
	}
	return at, nil
}
