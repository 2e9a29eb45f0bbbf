//go:build integration

package chain

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// process is a program that runs until the test ends.
type process struct {
	name, log string
	fatal     *regexp.Regexp // in its log: it lives on, but has stopped working
	ended     chan struct{}
}

// start runs a program, with its output in a file of the test's folder.
func (c *chain) start(name string, fatal *regexp.Regexp, program string, args ...string) *process {
	p := &process{name: name, log: filepath.Join(c.dir, name+".log"), fatal: fatal, ended: make(chan struct{})}
	log, err := os.Create(p.log)
	must(c.t, err)
	defer log.Close()
	command := exec.CommandContext(c.t.Context(), program, args...)
	command.Dir, command.Stdout, command.Stderr = c.dir, log, log
	must(c.t, command.Start())
	go func() {
		defer close(p.ended)
		_ = command.Wait() // it is killed, and any earlier end fails the test
	}()
	c.t.Cleanup(func() {
		<-p.ended
		c.t.Logf("%s used %s of CPU", name, (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Round(time.Second/10))
	})
	c.processes = append(c.processes, p)
	return p
}

// startJava sets the JVM up for a short life.
func (c *chain) startJava(name string, fatal *regexp.Regexp, args ...string) {
	c.start(name, fatal, "java", append([]string{
		"-cp", filepath.Join(c.jars, "*"), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms256m", "-Xmx1g",
		"-Duser.timezone=UTC", "-Djava.net.preferIPv4Stack=true", "-Djava.io.tmpdir=" + c.dir,
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dorg.slf4j.simpleLogger.showDateTime=true",
	}, args...)...)
}

func (p *process) output(t *testing.T) []byte {
	output, err := os.ReadFile(p.log)
	must(t, err)
	return output
}

// check fails the test if the process has stopped working.
func (p *process) check(t *testing.T) {
	t.Helper()
	select {
	case <-p.ended:
		output := p.output(t)
		t.Fatalf("%s has exited:\n%s", p.name, output[max(0, len(output)-4000):])
	default:
	}
	output := p.output(t)
	if at := p.fatal.FindIndex(output); at != nil {
		t.Fatalf("%s has failed:\n%.8000s", p.name, output[bytes.LastIndexByte(output[:at[0]], '\n')+1:])
	}
}

// await polls until nothing is amiss, and fails with what last was.
func (c *chain) await(t *testing.T, what string, amiss func() string) {
	t.Helper()
	for deadline := time.Now().Add(*patience); ; time.Sleep(500 * time.Millisecond) {
		problem := amiss()
		if problem == "" {
			return
		}
		for _, p := range c.processes {
			p.check(t)
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %s", what, problem)
		}
	}
}

// run runs a program to its end at the top of the repository, and returns what it printed.
func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	var problems bytes.Buffer
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Stderr = repository, &problems
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, &problems)
	}
	return strings.TrimSpace(string(output))
}

func (c *chain) write(name, text string) string {
	path := filepath.Join(c.dir, name)
	must(c.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// readiness says why viewd is not ready, or is empty.
func readiness(t *testing.T, viewd *process) string {
	address := regexp.MustCompile(` http=(\S+) `).FindSubmatch(viewd.output(t))
	if address == nil {
		return "it has not logged its address"
	}
	response, err := http.Get("http://" + string(address[1]) + "/readyz")
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return response.Status
	}
	return ""
}
