package ingest

import (
	"fmt"
	"strings"
	"testing"

	"viewd/arrange"
	"viewd/internal/lattice"
	"viewd/internal/topic"
)

// applyKeyChanges is apply, with "old>new" for the delete or tombstone of a key change.
func (b *book) applyKeyChanges(texts []string) (bad int) {
	chunk := topic.Chunk{Partition: topic.Partition{Topic: "book"}}
	for _, text := range texts {
		old, renamed, changed := strings.Cut(strings.ReplaceAll(text, "?", unchanged), ">")
		m := message(old)
		if changed {
			m.Headers = topic.EncodeHeaders(topic.Header{Name: "__debezium.newkey", Value: message(renamed).Key})
		}
		chunk.Messages = append(chunk.Messages, m)
	}
	for _, shard := range b.table.shards {
		shard.rows.spine.Advance(lattice.At(b.epoch))
	}
	b.epoch++
	return len(b.tables.Apply(b.epoch, []topic.Chunk{chunk}).DeadLetters)
}

func TestKeyChangeKeepsUnchangedColumns(t *testing.T) {
	for _, c := range []struct {
		name, messages, rows string
		bad                  int
	}{
		{"plain", "a/a/1=large,x a/a/1>a/a/2 a/a/1>a/a/2 a/a/2=?,y", "a/a/2=large,y", 0},
		{"twice, with updates", "a/a/1=large,x a/a/1=?,y a/a/1>a/a/2 a/a/2=?,? a/a/2=?,z a/a/2>a/a/3 a/a/3=?,?", "a/a/3=large,z", 0},
		{"there and back", "a/a/1=large,x a/a/1>a/a/2 a/a/2=?,y a/a/2>a/a/1 a/a/1=?,z", "a/a/1=large,z", 0},
		{"the old key is used again", "a/a/1=large,x a/a/1>a/a/2 a/a/1=other,x a/a/2=?,y", "a/a/1=other,x a/a/2=large,y", 0},
		{"redelivered", "a/a/1=large,x a/a/1>a/a/2 a/a/2=?,y a/a/1>a/a/2 a/a/2=?,y", "a/a/2=large,y", 0},
		{"a later value wins", "a/a/1=large,x a/a/1>a/a/2 a/a/2=new,y a/a/2=?,z", "a/a/2=new,z", 0},
		{"the create never comes", "a/a/1=large,x a/a/1>a/a/2", "", 0},
		{"only the new key inherits", "a/a/1=large,x a/a/1>a/a/2 a/a/3=?,y", "", 1},
		{"and only once", "a/a/1=large,x a/a/1>a/a/2 a/a/2=?,y a/a/2 a/a/2=?,z", "", 1},
		{"nothing was stored", "a/a/1>a/a/2 a/a/2=?,y", "", 1},
		{"the row was truncated", "a/a/1=large,x * a/a/1>a/a/2 a/a/2=?,y", "", 1},
		{"a header that is not a key", "a/a/1=large,x a/a/1>a/a a/a/2=?,y", "", 1},
	} {
		messages := strings.Fields(c.messages)
		for ends := range 1 << (len(messages) - 1) { // every way to cut the messages into epochs
			t.Run(fmt.Sprint(c.name, "/", ends), func(t *testing.T) {
				b := newBook(t, 1+ends%3, arrange.SeededHash(uint64(ends)))
				b.plan.DeadLetterTopic = "dead"
				bad, start := 0, 0
				for i := range messages {
					if ends>>i&1 == 1 || i == len(messages)-1 {
						bad, start = bad+b.applyKeyChanges(messages[start:i+1]), i+1
					}
				}
				if b.expect(strings.Fields(c.rows)...); bad != c.bad {
					t.Errorf("%d messages were bad, want %d", bad, c.bad)
				}
			})
		}
	}
}

func TestKeyChangeNeedsOnePartition(t *testing.T) {
	b := newBook(t, 2, arrange.SeededHash(1))
	b.plan.DeadLetterTopic = "dead"
	b.tables.NotePartition(topic.Partition{Topic: "book", Index: 1})
	if bad := b.applyKeyChanges(strings.Fields("a/a/1=large,x a/a/1>a/a/2 a/a/2=?,y")); bad != 1 {
		t.Errorf("%d messages were bad, want 1", bad)
	}
}

func TestKeyChangeIsUnfinishedUntilItsCreate(t *testing.T) {
	b := newBook(t, 2, arrange.SeededHash(1))
	for _, epoch := range []struct {
		messages string
		want     bool
	}{
		{"a/a/1=large,x a/a/1>a/a/2 a/a/2=?,y", false},
		{"a/a/2>a/a/3", true},
		{"a/a/3=?,z", false},
		{"a/a/3>a/a/4", true},
		{"", true},
		{"a/a/4=?,z", false},
	} {
		b.applyKeyChanges(strings.Fields(epoch.messages))
		if key, _ := b.table.UnfinishedKeyChange(); (key != "") != epoch.want {
			t.Errorf("after %q, the unfinished key is %q", epoch.messages, key)
		}
	}
}
