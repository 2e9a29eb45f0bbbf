package demo

import (
	"context"

	"viewd/internal/kafkaio"
	"viewd/internal/plan"
	"viewd/internal/topic"
)

// CreateTopics gives each of a pipeline's tables and views its topic on an embedded broker,
// so that they can be fed and read before the pipeline has started.
func CreateTopics(ctx context.Context, broker string, planned *plan.Pipeline) error {
	log, err := kafkaio.Open(ctx, kafkaio.Config{Brokers: []string{broker}})
	if err != nil {
		return err
	}
	defer log.Close()
	var specs []topic.Spec
	for _, table := range planned.Tables {
		specs = append(specs, topic.Spec{Name: table.Topic})
	}
	for _, view := range planned.Views {
		// The view's replication is left out, as the broker is one node.
		specs = append(specs, topic.Spec{Name: view.Topic, Partitions: view.Partitions, Compacted: view.Envelope.Keyed()})
	}
	for _, spec := range specs {
		if err := log.Create(ctx, spec); err != nil {
			return err
		}
	}
	return nil
}

// ReadCommand is the shell line that follows a view's topic. kcat reads only committed records by default.
func ReadCommand(broker, topic string) string {
	return "kcat -C -b " + broker + " -t " + topic + " -K ' ' -Z"
}
