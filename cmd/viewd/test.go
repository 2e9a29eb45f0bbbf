package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"viewd/internal/pipeline"
	"viewd/internal/registry"
	"viewd/internal/replaydiff"
	"viewd/views"
)

const (
	inputSuffix    = ".in.jsonl"
	expectedSuffix = ".out.jsonl"
)

func (a *app) testCommand() *cobra.Command {
	var update bool
	command := &cobra.Command{
		Use:   "test PATH",
		Short: "Replay the fixtures in tests/, and compare with their expected output",
		Long: `Test replays each tests/X.in.jsonl beside the views, from empty tables, and
compares the corrections with tests/X.out.jsonl. It shows the rows that differ,
by epoch and topic, and then exits with status 1. 'viewd help replay' describes
the lines of both files.

` + anyPath,
		Example: `  viewd test examples/shop
  viewd test --update views.sql`,
		Args: onePath,
		RunE: func(command *cobra.Command, args []string) error { return a.test(command.Context(), args[0], update) },
	}
	command.Flags().BoolVar(&update, "update", false, "write each X.out.jsonl that is missing or differs")
	return command
}

func (a *app) test(ctx context.Context, path string, update bool) error {
	project, err := a.load(path)
	if err != nil {
		return err
	}
	fixtures, err := findFixtures(path, update)
	if err != nil {
		return mistake{err}
	}
	schemas, done, err := a.offlineSchemas(project, path)
	if err != nil {
		return err
	}
	defer done()
	failed := 0
	for _, f := range fixtures {
		if ctx.Err() != nil {
			a.logger.Warn("stopped before all fixtures had run", "next", f.name)
			break
		}
		verdict, report := a.runFixture(ctx, project, schemas, f, update)
		if verdict == fixtureFailed {
			failed++
		}
		text := fmt.Sprintf("%-7s %s\n", verdict, escape(f.name))
		for _, line := range report {
			text += "  " + escape(line) + "\n"
		}
		if _, err := fmt.Fprint(a.stdout, text); err != nil {
			return err
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %s failed", failed, counted(len(fixtures), "fixture"))
	}
	return nil
}

// testFixture is a pair of files. Its name is their path without the suffix.
type testFixture struct {
	name     string
	want     []replaydiff.Epoch
	wantsNew bool // the expected file is missing or malformed, and is to be written
}

// findFixtures reads every expected file first, so that a mistake in one is not buried among results.
func findFixtures(path string, update bool) (fixtures []testFixture, err error) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		path = filepath.Dir(path)
	}
	dir := filepath.Join(path, "tests")
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var mistakes []error
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), inputSuffix); ok {
			f := testFixture{name: filepath.Join(dir, name)}
			f.want, err = readExpected(f.name + expectedSuffix)
			if f.wantsNew = err != nil; !update {
				mistakes = append(mistakes, err)
			}
			fixtures = append(fixtures, f)
		} else if name, ok := strings.CutSuffix(entry.Name(), expectedSuffix); ok &&
			!slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name+inputSuffix }) {
			mistakes = append(mistakes, fmt.Errorf("%q has no %q beside it", filepath.Join(dir, entry.Name()), name+inputSuffix))
		}
	}
	if len(fixtures) == 0 {
		mistakes = append(mistakes, fmt.Errorf("no fixtures: put replay lines in %q, then run viewd test --update", filepath.Join(dir, "NAME"+inputSuffix)))
	}
	return fixtures, errors.Join(mistakes...)
}

func readExpected(path string) ([]replaydiff.Epoch, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%q does not exist; viewd test --update writes it", path)
	} else if err != nil {
		return nil, err
	}
	epochs, err := replaydiff.Parse(text)
	if bad, ok := errors.AsType[*replaydiff.Error](err); ok {
		return nil, fmt.Errorf("%s:%d:1: %w", path, bad.Line, bad.Cause)
	}
	return epochs, err
}

const (
	fixturePassed  = "ok"
	fixtureFailed  = "FAIL"
	fixtureUpdated = "updated"
)

func (a *app) runFixture(ctx context.Context, project *views.Project, schemas registry.Source, f testFixture, update bool) (verdict string, report []string) {
	output, got, err := a.replayFile(ctx, project, schemas, f.name+inputSuffix)
	if err != nil {
		return fixtureFailed, []string{filepath.Base(f.name) + inputSuffix + ": " + err.Error()}
	}
	if !f.wantsNew {
		if report = replaydiff.Compare(got, f.want); len(report) == 0 {
			return fixturePassed, nil
		}
	}
	if !update {
		return fixtureFailed, report
	}
	if err := os.WriteFile(f.name+expectedSuffix, output, 0o666); err != nil {
		return fixtureFailed, []string{err.Error()}
	}
	return fixtureUpdated, report
}

func (a *app) replayFile(ctx context.Context, project *views.Project, schemas registry.Source, path string) (output []byte, epochs []replaydiff.Epoch, err error) {
	input, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer input.Close()
	var printed bytes.Buffer
	if err := pipeline.Replay(ctx, project.Plan, schemas, input, &printed, project.Config.Workers, a.logger.With("fixture", path)); err != nil {
		return nil, nil, err
	}
	if epochs, err = replaydiff.Parse(printed.Bytes()); err == nil && len(epochs) == 0 {
		err = errors.New("it has no commit line, and no message on a topic that a table reads")
	}
	return printed.Bytes(), epochs, err
}
