package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"viewd/internal/pipeline"
)

func (a *app) replayCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "replay PATH",
		Short: "Turn messages on standard input into corrections, without a broker",
		Long: `Replay runs the views over lines of JSON on standard input, and prints their
corrections in the same form. The field names are those of kcat -J:

  {"topic":"orders","key":{"id":1},"payload":{"id":1,"total":120.50}}
  {"commit":true}
  {"topic":"orders","key":{"id":1},"payload":null}

A commit line ends an epoch, and so does the end of the input.

` + anyPath,
		Example: `  viewd replay examples/shop < examples/shop/tests/orders.in.jsonl
  kcat -C -J -e -b localhost:9092 -t orders | viewd replay views.sql`,
		Args: onePath,
		RunE: func(command *cobra.Command, args []string) error { return a.replay(command.Context(), args[0]) },
	}
}

func (a *app) replay(ctx context.Context, path string) error {
	project, err := a.load(path)
	if err != nil {
		return err
	}
	schemas, done, err := a.offlineSchemas(project, path)
	if err != nil {
		return err
	}
	defer done()
	// A read of standard input cannot be interrupted, but one of a pipe can.
	in, feed := io.Pipe()
	defer in.Close()
	defer context.AfterFunc(ctx, func() { feed.CloseWithError(ctx.Err()) })()
	go func() {
		_, err := io.Copy(feed, a.stdin)
		feed.CloseWithError(err)
	}()
	return unlessStopped(ctx, pipeline.Replay(ctx, project.Plan, schemas, in, a.stdout, project.Config.Workers, a.logger))
}
