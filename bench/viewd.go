package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"viewd/bench/workload"
)

// allInMemoryMiB is more than any workload's state.
const allInMemoryMiB = 8 << 10

// viewdCheckpointInterval is viewd's default.
const viewdCheckpointInterval = 10 * time.Second

// The first transaction may hold a whole table, and on a busy machine take minutes.
const viewdConfig = `name: %s
kafka:
  brokers: ["%s"]
  transaction_timeout: 15m
state:
  dir: data
  memory: %dMiB
  checkpoint_interval: %s
commit_interval: %s
workers: %d
http:
  listen: "%s"
`

type viewd struct{}

func (viewd) name() string                { return "viewd" }
func (viewd) variants() []string          { return []string{""} }
func (viewd) runs(workload.Workload) bool { return true }

func viewdProgram(buildDir string) string { return filepath.Join(buildDir, "viewd") }

func (viewd) build(ctx context.Context, dir string) error {
	_, err := runTool(ctx, "go", "build", "-o", viewdProgram(dir), "./cmd/viewd")
	return err
}

// launch leaves no start-up out: viewd's is too short to tell from the start of its backfill.
func (viewd) launch(ctx context.Context, s setup) (*instance, error) {
	listen, err := freeAddress()
	if err != nil {
		return nil, err
	}
	config := fmt.Appendf(nil, viewdConfig, s.job.name, s.broker, allInMemoryMiB, viewdCheckpointInterval, s.commitInterval, s.workers, listen)
	if err := errors.Join(
		os.WriteFile(filepath.Join(s.stateDir, "viewd.yaml"), config, 0o600),
		os.WriteFile(filepath.Join(s.stateDir, "views.sql"), []byte(s.job.workload.SQL), 0o600),
	); err != nil {
		return nil, err
	}
	cmd := exec.Command(viewdProgram(s.buildDir), "run", s.stateDir)
	cmd.Env = append(os.Environ(), "JOB="+s.job.name)
	p, err := startProcess(ctx, cmd)
	if err != nil {
		return nil, err
	}
	return &instance{
		process:     p,
		deferral:    viewdCheckpointInterval,
		allocations: func(ctx context.Context) (float64, error) { return scrape(ctx, listen, "go_memstats_mallocs_total") },
	}, nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func scrape(ctx context.Context, address, metric string) (float64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/metrics", nil)
	if err != nil {
		return 0, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err
	}
	return numberAfter(metric, string(text))
}
