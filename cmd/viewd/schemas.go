package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"viewd/internal/plan"
	"viewd/internal/registry"
	"viewd/internal/registry/embedded"
	"viewd/views"
)

const defaultRegistryListen = "127.0.0.1:8081"

// schemaFolder is the schemas/ beside a project's files.
func schemaFolder(path string) registry.Folder {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		path = filepath.Dir(path)
	}
	return registry.Folder(filepath.Join(path, "schemas"))
}

// withSchemaFlag gives a command that reads the schemas/ folder the flag that fills it.
func (a *app) withSchemaFlag(command *cobra.Command) *cobra.Command {
	command.Flags().BoolVar(&a.fetchSchemas, "fetch-schemas", false, "save the schemas that schemas/ lacks, from the configured registry")
	return command
}

// offlineSchemas is where replay and test find schemas. Call done when they have.
func (a *app) offlineSchemas(project *views.Project, path string) (source registry.Source, done func(), err error) {
	if !a.fetchSchemas {
		return folderWithHint{schemaFolder(path)}, func() {}, nil
	}
	client, err := openRegistry(project.Config, a.logger)
	if err != nil {
		return nil, nil, mistake{err}
	} else if client == nil {
		return nil, nil, mistakef("--fetch-schemas needs a viewd.yaml that sets registry.url")
	}
	return registry.Filling{Folder: schemaFolder(path), From: client}, client.Close, nil
}

type folderWithHint struct{ registry.Folder }

func (f folderWithHint) Schema(ctx context.Context, id registry.ID) (*registry.Schema, error) {
	schema, err := f.Folder.Schema(ctx, id)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; --fetch-schemas saves it from the registry", err)
	}
	return schema, err
}

// requireRegistry refuses a project whose tables need a registry that it does not name.
func requireRegistry(project *views.Project) error {
	for _, table := range project.Plan.Tables {
		if table.ReadsSchemas() && len(project.Config.Registry.URLs) == 0 {
			return mistakef("table %q reads Avro or Protobuf, so %s must set registry.url", table.Name, project.ConfigFile)
		}
	}
	return nil
}

// embedRegistry points a project that uses schemas at a registry in this process, and
// returns the lines that tell of it. The usual address gives way if it is taken.
func (a *app) embedRegistry(ctx context.Context, project *views.Project, path, listen string) (guide string, stop func(), err error) {
	if project.Config.Registry = (registry.Config{}); !project.Plan.UsesSchemas() {
		return "", func() {}, nil
	}
	handler, err := embedded.FromFolder(ctx, schemaFolder(path))
	if err != nil {
		return "", nil, mistake{err}
	}
	listener, err := net.Listen("tcp", listen)
	if errors.Is(err, syscall.EADDRINUSE) && listen == defaultRegistryListen {
		listener, err = net.Listen("tcp", freePort)
	}
	if err != nil {
		return "", nil, fmt.Errorf("%w; choose another address with --registry-listen", err)
	}
	server, served := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}, make(chan struct{})
	go func() {
		defer close(served)
		_ = server.Serve(listener) // clients report a registry that is gone
	}()
	url := "http://" + listener.Addr().String()
	project.Config.Registry.URLs = []string{url}
	return fmt.Sprintf("The schema registry is at %s. It starts with what %s holds.\n", url, escape(string(schemaFolder(path)))), func() {
		_ = server.Close()
		<-served
	}, nil
}

// schemaGuide says how to feed a table that kcat cannot.
func schemaGuide(table *plan.Table) string {
	return fmt.Sprintf("\nFeed %s on topic %s from a producer whose serializers use that registry: %s keys, %s values\n",
		escape(table.Name), table.Topic, table.KeyFormat, table.Format)
}
