package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

const kafkaStreamsDir = "bench/peers/kafka-streams"

type kafkaStreams struct{}

func (kafkaStreams) name() string       { return "kafka-streams" }
func (kafkaStreams) variants() []string { return []string{"memory", "rocksdb"} }

func (kafkaStreams) build(ctx context.Context, dir string) error {
	_, err := runTool(ctx, "mvn", "--batch-mode", "--quiet", "--file", kafkaStreamsDir, "compile",
		"dependency:copy-dependencies", "-DoutputDirectory="+filepath.Join(dir, "kafka-streams"))
	return err
}

// launch leaves out the JVM's start, a warm-up job, and the real job's start-up.
func (kafkaStreams) launch(ctx context.Context, s setup) (*instance, error) {
	p, begin, err := startJVM(ctx, s)
	if err != nil {
		return nil, err
	}
	in := &instance{process: p}
	if err = s.warmUp(p.alive, begin); err == nil {
		err = begin(s.job)
	}
	if err == nil {
		in.startUp, err = p.cpu()
	}
	if err != nil {
		p.stop()
		return nil, err
	}
	return in, nil
}

// startJVM also returns the function that starts a job there, as the program's Main class describes.
func startJVM(ctx context.Context, s setup) (*process, func(job) error, error) {
	// The throughput collector, on a fixed heap that is roomy enough to make full collections rare.
	heapMiB := 1024
	if s.variant == "memory" {
		heapMiB += s.rows >> 10
	}
	classPath := kafkaStreamsDir + "/target/classes" + string(os.PathListSeparator) + filepath.Join(s.buildDir, "kafka-streams", "*")
	cmd := exec.Command("java", "-XX:+UseParallelGC", fmt.Sprintf("-Xms%dm", heapMiB), fmt.Sprintf("-Xmx%dm", heapMiB),
		"-XX:+UseTransparentHugePages", "-XX:+ExitOnOutOfMemoryError", "-Djava.io.tmpdir="+s.stateDir,
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", classPath,
		"viewd.bench.Main", s.broker, s.stateDir, s.variant, strconv.Itoa(s.workers))
	commands, err := cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	p, err := startProcess(ctx, cmd)
	if err != nil {
		return nil, nil, err
	}
	replies := bufio.NewScanner(stdout)
	return p, func(j job) error {
		if _, err := fmt.Fprintln(commands, j.workload.name, j.name, j.input(), j.output()); err == nil {
			for replies.Scan() {
				if replies.Text() == "running "+j.name {
					return nil
				}
			}
		}
		<-p.alive.Done() // the pipes close only when the process ends
		return context.Cause(p.alive)
	}, nil
}
