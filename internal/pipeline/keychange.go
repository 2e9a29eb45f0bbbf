package pipeline

import (
	"viewd/internal/dataflow"
	"viewd/state"
)

// keyChanges lists the tables' unfinished key changes for a checkpoint. It is nil if there are none.
func (e *engine) keyChanges() (changes map[string]state.KeyChange) {
	for _, table := range e.plan.Tables {
		if key, row := e.tables.Table(table).UnfinishedKeyChange(); key != "" {
			if changes == nil {
				changes = map[string]state.KeyChange{}
			}
			changes[dataflow.TableIdentity(table)] = state.KeyChange{Key: []byte(key), Row: row}
		}
	}
	return changes
}

// resumeKeyChanges takes those of the tables whose topics carry on from the checkpoint's offsets.
func (e *engine) resumeKeyChanges(c *carryOver, changes map[string]state.KeyChange) {
	for _, table := range e.plan.Tables {
		if change, found := changes[dataflow.TableIdentity(table)]; found && c.resumes(table.Topic) {
			e.tables.Table(table).ResumeKeyChange(string(change.Key), change.Row)
		}
	}
}
