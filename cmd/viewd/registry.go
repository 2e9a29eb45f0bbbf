package main

import (
	"log/slog"

	"viewd/internal/registry"
	"viewd/views"
)

// openRegistry returns a client of the configured schema registry, or nil if there is none.
func openRegistry(config views.Config, logger *slog.Logger) (*registry.Client, error) {
	if len(config.Registry.URLs) == 0 {
		return nil, nil
	}
	return registry.NewClient(config.Registry, logger)
}
