package envelope

import (
	"viewd/internal/format"
	"viewd/internal/plan"
	"viewd/internal/topic"
)

// metadataColumn is a column that holds a fact about the message.
type metadataColumn struct {
	fact  plan.Metadata
	value *format.Supplied
}

// supplyMetadata makes the table's metadata columns take their values from the result.
func supplyMetadata(table *plan.Table, columns []format.Column) (metadata []metadataColumn) {
	for i, c := range table.Columns {
		if c.Metadata != "" {
			columns[i].Supplied, columns[i].PerSecond = new(format.Supplied), 1e3
			metadata = append(metadata, metadataColumn{c.Metadata, columns[i].Supplied})
		}
	}
	return metadata
}

func (c *metadataColumn) take(m *topic.Message, partition int32) {
	const noTimestamp = -1
	switch {
	case c.fact == plan.MessagePartition:
		c.value.Set(int64(partition))
	case c.fact == plan.MessageOffset:
		c.value.Set(m.Offset)
	case m.Timestamp == noTimestamp:
		c.value.SetNull()
	default:
		c.value.Set(m.Timestamp)
	}
}
