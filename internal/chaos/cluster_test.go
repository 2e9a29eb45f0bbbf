//go:build integration && unix

package chaos

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// cluster is three Apache Kafka nodes, each a broker and a controller.
type cluster struct {
	t         *testing.T
	dir       string
	addresses []string
	// returning is the nodes that are on their way up.
	returning sync.WaitGroup
}

func startCluster(t *testing.T, dir string) *cluster {
	c := &cluster{t: t, dir: dir, addresses: make([]string, 3)}
	c.script("trio", dir)
	t.Cleanup(func() {
		c.returning.Wait()
		for node := range c.addresses {
			if err := c.kill(node); err != nil {
				t.Error(err)
			}
		}
	})
	for node := range c.addresses {
		c.returning.Go(func() { c.addresses[node] = c.script("start", c.home(node)) })
	}
	if c.returning.Wait(); t.Failed() {
		t.FailNow()
	}
	return c
}

func (c *cluster) home(node int) string { return filepath.Join(c.dir, strconv.Itoa(node+1)) }

func (c *cluster) script(verb, dir string) string {
	var problems bytes.Buffer
	command := exec.Command("../../scripts/kafka", verb, dir)
	command.Env, command.Stderr = append(os.Environ(), "KAFKA_HEAP=512m", "KAFKA_JIT_LEVEL=1"), &problems
	output, err := command.Output()
	if err != nil {
		c.t.Errorf("scripts/kafka %s: %v\n%s", verb, err, &problems)
	}
	return strings.TrimSpace(string(output))
}

func (c *cluster) kill(node int) error {
	text, err := os.ReadFile(filepath.Join(c.home(node), "pid"))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	if pid <= 1 {
		return fmt.Errorf("node %d has the process id %q: %w", node+1, text, err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		return fmt.Errorf("killing node %d: %w", node+1, err)
	}
	c.script("stop", c.home(node)) // waits for its end
	return nil
}

// crash kills nodes, and brings them back in the background, so that other faults meet the outage.
func (c *cluster) crash(outage time.Duration, nodes ...int) {
	c.returning.Wait()
	for _, node := range nodes {
		must(c.t, c.kill(node))
		c.returning.Go(func() {
			time.Sleep(outage)
			c.script("start", c.home(node))
		})
	}
}
