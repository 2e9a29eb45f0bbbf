package ingest

import (
	"testing"

	"viewd/arrange"
	"viewd/internal/plan"
	"viewd/internal/topic"
	"viewd/internal/workers"
)

func TestCanalMessagesApplyWholeOrNotAtAll(t *testing.T) {
	b := newBook(t, 3, arrange.SeededHash(1))
	b.plan.Envelope, b.plan.DeletePrefix, b.plan.DeadLetterTopic = plan.Canal, false, "dead"
	b.plan.Columns[0].Metadata = plan.MessagePartition
	b.plan.Columns[1].Path = "c"
	b.plan.Columns[4].Metadata = plan.MessageOffset
	b.tables = New([]*plan.Table{b.plan}, workers.Pool{Count: 3, Eager: true}, arrange.SeededHash(1))
	b.table = b.tables.Table(b.plan)

	chunk := topic.Chunk{Partition: topic.Partition{Topic: "book", Index: 4}}
	for offset, value := range []string{
		`{"type":"INSERT","data":[{"c":"1","v":"x"},{"c":"2","v":"y"},{"c":"3","v":"z"}]}`,
		`{"type":"UPDATE","data":[{"c":"2","v":"x"},{"c":"1","v":"y"}],"old":[{"c":"1"},{"c":"2"}]}`,
		`{"type":"UPDATE","data":[{"c":"4","v":"z"},{"c":"3","v":"x"}],"old":[{"c":"3"},{"c":"2"}]}`,
		`{"type":"DELETE","data":[{"c":"1"},{"c":null}]}`,
		`{"type":"TRUNCATE","table":"book"}`,
	} {
		chunk.Messages = append(chunk.Messages, topic.Message{Offset: int64(offset), Value: []byte(value)})
	}
	if outcome := b.tables.Apply(1, []topic.Chunk{chunk}); len(outcome.DeadLetters) != 2 {
		t.Errorf("the dead letters are %v, want the delete, and the truncate of one partition among several", outcome.DeadLetters)
	}
	b.expect("4/1/1=y,1", "4/3/3=x,2", "4/4/4=z,2")
}
