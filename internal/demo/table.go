package demo

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/internal/topic"
)

const (
	// changedMark begins the line of a row that the latest change corrected.
	changedMark = "*"
	// columnWidth is the least, so that columns stay put as their values change.
	columnWidth = 8
)

// table is a view as a consumer of its topic has it.
type table struct {
	view    *plan.View
	rows    map[string][]string // cells, by message key
	changed map[string]bool
}

func newTable(view *plan.View) *table {
	return &table{view: view, rows: map[string][]string{}, changed: map[string]bool{}}
}

func (t *table) apply(messages []topic.Message) error {
	for _, m := range messages {
		key := string(m.Key)
		if m.Value == nil {
			delete(t.rows, key)
			continue
		}
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(m.Value, &fields); err != nil {
			return fmt.Errorf("the record at offset %d of topic %s is not a row: %w", m.Offset, t.view.Topic, err)
		}
		cells := make([]string, len(t.view.Columns))
		for i, column := range t.view.Columns {
			cells[i] = cell(fields[column.Name])
		}
		t.rows[key], t.changed[key] = cells, true
	}
	return nil
}

// cell escapes text, since anyone may write to the demo's topics.
func cell(value json.RawMessage) string {
	text := string(value)
	var unquoted string
	if json.Unmarshal(value, &unquoted) == nil && text != "null" {
		text = unquoted
	}
	escaped := strconv.QuoteToASCII(text) // so that each character is one column wide
	return escaped[1 : len(escaped)-1]
}

// lines is the view's name, its columns' names, and its rows in key order.
func (t *table) lines() []string {
	names, widths := make([]string, len(t.view.Columns)), make([]int, len(t.view.Columns))
	for i, column := range t.view.Columns {
		names[i], widths[i] = column.Name, max(columnWidth, utf8.RuneCountInString(column.Name))
		for _, cells := range t.rows {
			widths[i] = max(widths[i], len(cells[i]))
		}
	}
	lines := []string{t.view.Name, t.line(" ", names, widths)}
	for _, key := range slices.Sorted(maps.Keys(t.rows)) {
		mark := " "
		if t.changed[key] {
			mark = changedMark
		}
		lines = append(lines, t.line(mark, t.rows[key], widths))
	}
	return lines
}

func (t *table) line(mark string, cells []string, widths []int) string {
	padded := make([]string, len(cells))
	for i, text := range cells {
		width := widths[i]
		if t.view.Columns[i].Type.Kind == row.Text {
			width = -width
		}
		padded[i] = fmt.Sprintf("%*s", width, text)
	}
	return mark + " " + strings.Join(padded, "  ")
}
