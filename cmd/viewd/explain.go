package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"viewd/internal/dataflow/explain"
)

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain PATH",
		Short: "Print each view's plan, and what it stores",
		Long: `Explain prints each materialized view's plan as a tree, with its result at the top.
Labels such as A1 are the arrangements, the indexed state, that a step keeps or
reads; the last section says what each holds and which views share it. A "cost"
line marks a step where one change costs more than the rows that it alters.

` + anyPath,
		Example: `  viewd explain examples/shop`,
		Args:    onePath,
		RunE: func(_ *cobra.Command, args []string) error {
			project, err := a.load(args[0])
			if err != nil {
				return err
			}
			for _, line := range explain.Lines(project.Plan) {
				if _, err := fmt.Fprintln(a.stdout, escape(line)); err != nil {
					return err
				}
			}
			return nil
		},
	}
}
