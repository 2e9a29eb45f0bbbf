package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"viewd/bench/workload"
)

// A jvmPeer is a program under bench/peers, whose Main class says how it is driven.
type jvmPeer struct {
	title    string
	stores   []string // the first keeps its state on the heap
	families []string
	// busyWhenIdle is set where the program takes checkpoints even without input.
	busyWhenIdle bool
}

func flink() jvmPeer {
	return jvmPeer{title: "flink", stores: []string{"heap", "rocksdb"}, families: []string{workload.Changelog, workload.Nexmark}, busyWhenIdle: true}
}

func kafkaStreams() jvmPeer {
	return jvmPeer{title: "kafka-streams", stores: []string{"memory", "rocksdb"}, families: []string{workload.Changelog}}
}

func (p jvmPeer) name() string                  { return p.title }
func (p jvmPeer) variants() []string            { return p.stores }
func (p jvmPeer) runs(w workload.Workload) bool { return slices.Contains(p.families, w.Family) }
func (p jvmPeer) source() string                { return filepath.Join("bench", "peers", p.title) }

func (p jvmPeer) build(ctx context.Context, dir string) error {
	_, err := runTool(ctx, "mvn", "--batch-mode", "--quiet", "--file", p.source(), "compile",
		"dependency:copy-dependencies", "-DoutputDirectory="+filepath.Join(dir, p.title))
	return err
}

// launch leaves out the JVM's start, a warm-up job, and the real job's start-up.
func (p jvmPeer) launch(ctx context.Context, s setup) (*instance, error) {
	process, begin, err := p.start(ctx, s)
	if err != nil {
		return nil, err
	}
	in := &instance{process: process, busyWhenIdle: p.busyWhenIdle}
	if err = s.warmUp(process.alive, begin); err == nil {
		err = begin(s.job)
	}
	if err == nil {
		in.startUp, err = process.cpu()
	}
	if err != nil {
		process.stop()
		return nil, err
	}
	return in, nil
}

// start also returns the function that starts a job there.
func (p jvmPeer) start(ctx context.Context, s setup) (*process, func(job) error, error) {
	// The throughput collector, on a fixed heap that is roomy enough to make full collections rare.
	heapMiB := 1024
	if s.variant == p.stores[0] {
		heapMiB += s.messages * (1 + len(s.job.workload.Tables)) >> 11
	}
	classPath := filepath.Join(p.source(), "target", "classes") + string(os.PathListSeparator) + filepath.Join(s.buildDir, p.title, "*")
	cmd := exec.Command("java", "-XX:+UseParallelGC", fmt.Sprintf("-Xms%dm", heapMiB), fmt.Sprintf("-Xmx%dm", heapMiB),
		"-XX:+UseTransparentHugePages", "-XX:+ExitOnOutOfMemoryError", "-Djava.io.tmpdir="+s.stateDir,
		"--add-opens=java.base/java.util=ALL-UNNAMED", "--add-opens=java.base/java.lang=ALL-UNNAMED",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-cp", classPath,
		"viewd.bench.Main", s.broker, s.stateDir, s.variant, strconv.Itoa(s.workers), strconv.FormatInt(s.commitInterval.Milliseconds(), 10))
	commands, err := cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	process, err := startProcess(ctx, cmd)
	if err != nil {
		return nil, nil, err
	}
	replies := bufio.NewScanner(stdout)
	return process, func(j job) error {
		if _, err := fmt.Fprintln(commands, j.workload.Family, j.workload.Name, j.name); err == nil {
			for replies.Scan() {
				if replies.Text() == "running "+j.name {
					return nil
				}
			}
		}
		<-process.alive.Done() // the pipes close only when the process ends
		return context.Cause(process.alive)
	}, nil
}
