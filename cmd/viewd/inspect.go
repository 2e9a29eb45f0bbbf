package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"viewd/internal/inspect"
	"viewd/internal/kafkaio"
	"viewd/views"
)

const (
	defaultSampleSize = 1000
	maxSampleSize     = 100_000
)

var legalTopic = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)

func (a *app) inspectCommand() *cobra.Command {
	var brokers []string
	var config string
	var limit int
	command := &cobra.Command{
		Use:   "inspect TOPIC",
		Short: "Sample a topic, and print the CREATE TABLE that reads it",
		Long: `Inspect samples committed JSON messages from the start and the end of each
partition. It prints a CREATE TABLE with the envelope, key and column types
filled in, and a comment wherever it could not be sure. It writes nothing to Kafka.`,
		Example: `  viewd inspect --brokers localhost:9092 pg.public.orders > orders.sql
  viewd inspect --config examples/shop --limit 10000 orders`,
		Args: oneTopic,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if limit < 1 || limit > maxSampleSize {
				return mistakef("--limit must be from 1 to %d, not %d", maxSampleSize, limit)
			}
			if command.Flags().Changed("config") && command.Flags().Changed("brokers") {
				return mistakef("give --brokers or --config, not both")
			}
			if command.Flags().Changed("config") {
				if brokers, err = a.configuredBrokers(config); err != nil {
					return err
				}
			}
			return unlessStopped(command.Context(), a.inspect(command.Context(), brokers, args[0], limit))
		},
	}
	command.Flags().StringSliceVar(&brokers, "brokers", []string{defaultListen}, "Kafka's brokers, as `host:port`, with commas between them")
	command.Flags().StringVar(&config, "config", "", "take the brokers from the viewd.yaml that `PATH` is or holds")
	command.Flags().IntVar(&limit, "limit", defaultSampleSize, "the most messages to sample")
	return command
}

func oneTopic(_ *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return errors.New("inspect needs a TOPIC")
	case len(args) > 1:
		return fmt.Errorf("inspect takes one TOPIC, and got %q", args)
	case !legalTopic.MatchString(args[0]):
		return fmt.Errorf("%q cannot be the name of a Kafka topic", args[0])
	}
	return nil
}

func (a *app) configuredBrokers(path string) ([]string, error) {
	config, err := views.LoadConfig(path, a.lookupEnv)
	if err != nil {
		return nil, mistake{err}
	}
	return config.Brokers, nil
}

func (a *app) inspect(ctx context.Context, brokers []string, name string, limit int) error {
	if len(brokers) == 0 {
		return mistakef("--brokers needs at least one host:port")
	}
	for i := range brokers {
		brokers[i] = strings.TrimSpace(brokers[i])
		if err := new(address).Set(brokers[i]); err != nil {
			return mistakef("the broker %q: %w", brokers[i], err)
		}
	}
	log, err := kafkaio.Open(ctx, kafkaio.Config{Brokers: brokers, Logger: a.logger})
	if err != nil {
		return err
	}
	defer log.Close()
	sample, err := inspect.Take(ctx, log, name, limit)
	if err != nil {
		return err
	}
	ddl, err := sample.DDL()
	if err != nil {
		return fmt.Errorf("topic %q: %w", name, err)
	}
	_, err = io.WriteString(a.stdout, ddl)
	return err
}
