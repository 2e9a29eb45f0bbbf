package config

import (
	"errors"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"viewd/internal/registry"
	"viewd/views/internal/source"
)

func (r *reader) registry(name string, node ast.Node) error {
	c := &r.settings.Registry
	err := r.section([]setting{
		{"url", r.list(r.addRegistryURLs)},
		{"username", scalar(r, &c.Username, nonEmpty)},
		{"password", scalar(r, &c.Password, nonEmpty)},
		{"password_file", scalar(r, &c.PasswordFile, r.path)},
		{"tls", r.section([]setting{
			{"ca_file", scalar(r, &c.CAFile, r.path)},
			{"cert_file", scalar(r, &c.CertFile, r.path)},
			{"key_file", scalar(r, &c.KeyFile, r.path)},
		})},
	})(name, node)
	if cause := r.registryConflict(); err == nil && cause != "" {
		err = r.placeOf(node).Mistakef("%s", cause)
	}
	return hideSources(err)
}

func (r *reader) registryConflict() string {
	c := &r.settings.Registry
	switch {
	case len(c.URLs) == 0:
		return "the setting registry.url is required"
	case c.Password != "" && c.PasswordFile != "":
		return "registry.password and registry.password_file cannot both be set"
	case (c.Username == "") != (c.Password+c.PasswordFile == ""):
		return "registry.username goes with registry.password or registry.password_file"
	case (c.CertFile == "") != (c.KeyFile == ""):
		return "registry.tls.cert_file goes with registry.tls.key_file"
	}
	for _, address := range c.URLs {
		if c.CAFile+c.CertFile != "" && !strings.HasPrefix(strings.ToLower(address), "https:") {
			return "registry.tls needs a registry.url that starts with https://"
		}
	}
	return ""
}

func (r *reader) addRegistryURLs(v source.Value) error {
	for address := range strings.SplitSeq(v.Text, ",") {
		address = strings.TrimSpace(address)
		if err := registry.CheckURL(address); err != nil {
			return v.Mistakef("%s %v", v.Name, err)
		}
		r.settings.Registry.URLs = append(r.settings.Registry.URLs, address)
	}
	return nil
}

func nonEmpty(v source.Value) (string, error) {
	if v.Text == "" {
		return "", v.Mistakef("%s is empty", v.Name)
	}
	return v.Text, nil
}

// hideSources applies withoutSource to every mistake in err.
func hideSources(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			_ = hideSources(each)
		}
	} else if mistake, ok := errors.AsType[*source.Mistake](err); ok {
		_ = withoutSource(mistake) // it changes it in place
	}
	return err
}
