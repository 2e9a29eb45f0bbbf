package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"viewd/internal/broker"
	"viewd/internal/demo"
)

func (a *app) demoCommand() *cobra.Command {
	var duration time.Duration
	listen := address(defaultListen)
	command := &cobra.Command{
		Use:   "demo",
		Short: "Watch the views of a small shop change, on an embedded broker",
		Long: `Demo starts an embedded Kafka broker, feeds it a small shop's inserts, updates and
deletes, and runs the views of examples/shop on it. It shows them as a consumer
reads them back from their topics, and prints the kcat lines that do the same.
A * marks each row that the latest change corrected.

It needs nothing else installed and writes no file. It logs only warnings and
errors, unless --log-level is given.`,
		Example: `  viewd demo
  viewd demo --duration 5s`,
		Args: noArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			if duration < 0 {
				return mistakef("--duration %s is negative", duration)
			}
			if !command.Flags().Changed("log-level") {
				a.logLevel.value = "warn"
				if err := a.openLog(); err != nil {
					return err
				}
			}
			return a.demo(command.Context(), string(listen), !command.Flags().Changed("listen"), duration)
		},
	}
	command.Flags().DurationVar(&duration, "duration", 0, "end after this long, such as 5s (default: at Ctrl-C)")
	command.Flags().Var(&listen, "listen", "the broker's address; if the default is taken, a free port")
	return command
}

func (a *app) demo(ctx context.Context, listen string, orFreePort bool, duration time.Duration) error {
	embedded, err := broker.Start(listen)
	if err != nil && orFreePort {
		embedded, err = broker.Start(freePort)
	}
	if err != nil {
		return fmt.Errorf("%w; choose another with --listen", err)
	}
	defer embedded.Close()
	screen := &demo.Screen{Out: a.stdout, Size: a.terminalSize()}
	return demo.Run(ctx, demo.Options{Broker: embedded.Addr(), Duration: duration, Screen: screen, Logger: a.logger})
}

// terminalSize is nil unless standard output is a terminal that can be redrawn.
func (a *app) terminalSize() func() (width, height int) {
	file, ok := a.stdout.(*os.File)
	if name, _ := a.lookupEnv("TERM"); !ok || name == "dumb" || !term.IsTerminal(int(file.Fd())) {
		return nil
	}
	return func() (int, int) {
		if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 && height > 0 {
			return width, height
		}
		return 80, 24 // a serial line, or a container's terminal, may report none
	}
}
