//go:build integration && unix

package chaos

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

const pipelineName = "bank"

const settings = `name: %s
sql: [%q]
kafka: {brokers: %q, transaction_timeout: 2s}
state: {dir: %q, checkpoint_interval: %dms%s}
commit_interval: 20ms
workers: %d
http: {listen: "127.0.0.1:0"}
`

// process is one life of viewd.
type process struct {
	command *exec.Cmd
	disk    string
	config  string
	logFile string
	ended   chan struct{}
}

// spawn starts viewd on a state folder, with settings of its own.
func (s *storm) spawn(disk string, flags ...string) *process {
	s.lives++
	base := filepath.Join(s.dir, fmt.Sprintf("viewd-%03d", s.lives))
	sql, err := filepath.Abs("testdata/bank.sql")
	must(s.t, err)
	remote := ""
	if s.rng.IntN(2) == 0 {
		remote = fmt.Sprintf(", remote: %q, remote_interval: 500ms", filepath.Join(s.dir, "remote"))
	}
	text := fmt.Sprintf(settings, pipelineName, sql, strings.Join(s.cluster.addresses, ","), disk, 50+s.rng.IntN(1500), remote, 1+s.rng.IntN(3))
	must(s.t, os.WriteFile(base+".yaml", []byte(text), 0o600))

	p := &process{disk: disk, config: base + ".yaml", logFile: base + ".log", ended: make(chan struct{})}
	log, err := os.Create(p.logFile)
	must(s.t, err)
	defer log.Close()
	p.command = exec.CommandContext(s.t.Context(), s.binary, append([]string{"run", p.config}, flags...)...)
	p.command.Stderr = log
	must(s.t, p.command.Start())
	go func() {
		defer close(p.ended)
		_ = p.command.Wait() // the status says it all
	}()
	s.t.Cleanup(func() { <-p.ended })
	return p
}

// signal ignores a process that has ended, which the next wait will report.
func (p *process) signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) }

func (p *process) done() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *process) log() string {
	text, err := os.ReadFile(p.logFile)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func (p *process) caughtUp() bool { return strings.Contains(p.log(), "caught up") }
