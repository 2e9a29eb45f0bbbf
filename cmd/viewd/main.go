// Command viewd keeps SQL views of Kafka topics current, and writes their corrections to Kafka.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	os.Exit(execute(untilSignal(), os.Args[1:], process{os.Stdin, os.Stdout, os.Stderr, os.LookupEnv}))
}

// untilSignal returns a context that the first SIGTERM or SIGINT ends. The second ends the process.
func untilSignal() context.Context {
	ctx, stop := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGTERM, os.Interrupt)
	go func() {
		<-signals
		stop()
		<-signals
		fmt.Fprintln(os.Stderr, "viewd: stopped by a second signal, without waiting for a last commit")
		os.Exit(exitFailed)
	}()
	return ctx
}
