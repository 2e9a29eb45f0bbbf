package demo

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// recentChanges is how many of the latest changes a terminal shows.
const recentChanges = 3

const (
	enterFullScreen = "\x1b[?1049h"
	leaveFullScreen = "\x1b[?1049l"
	eraseScreen     = "\x1b[2J"
	eraseLine       = "\x1b[2K"
	moveToLine      = "\x1b[%d;1H"
	bold, regular   = "\x1b[1m", "\x1b[m"
)

// Screen is where a demo shows its views.
type Screen struct {
	Out io.Writer
	// Size gives a terminal's present size. Where it is nil, frames follow each other as plain lines.
	Size func() (width, height int)

	heading, changes []string
	frame            []string // the latest, uncropped
	shown            []string // what the terminal holds
	width, height    int
}

func (s *Screen) open(heading []string) error {
	s.heading = heading
	if s.Size == nil {
		return s.print(heading)
	}
	if _, err := io.WriteString(s.Out, enterFullScreen); err != nil {
		return err
	}
	return s.redraw(heading)
}

// draw shows a change to the input, and the tables after it.
func (s *Screen) draw(change string, tables []string) error {
	if s.Size == nil {
		return s.print(slices.Concat([]string{"", "> " + change}, tables))
	}
	s.changes = append(s.changes, change)
	s.changes = s.changes[max(0, len(s.changes)-recentChanges):]
	recent := make([]string, recentChanges-len(s.changes), recentChanges)
	for _, earlier := range s.changes[:len(s.changes)-1] {
		recent = append(recent, "  "+earlier)
	}
	return s.redraw(slices.Concat(s.heading, []string{""}, recent, []string{"> " + change}, tables))
}

// redraw writes only the lines that differ, so that the others can be selected and copied.
func (s *Screen) redraw(frame []string) error {
	var out strings.Builder
	if width, height := s.Size(); width != s.width || height != s.height {
		s.width, s.height, s.shown = width, height, make([]string, height)
		out.WriteString(eraseScreen)
	}
	s.frame = frame
	// The last line is left for the cursor.
	for i := range s.height - 1 {
		line := ""
		if i < len(frame) {
			line = frame[i][:min(len(frame[i]), s.width)]
		}
		if line == s.shown[i] {
			continue
		}
		if s.shown[i] = line; strings.HasPrefix(line, changedMark) || strings.HasPrefix(line, ">") {
			line = bold + line + regular
		}
		fmt.Fprintf(&out, moveToLine+eraseLine+"%s", i+1, line)
	}
	fmt.Fprintf(&out, moveToLine, min(len(frame)+1, s.height))
	_, err := io.WriteString(s.Out, out.String())
	return err
}

// close gives the terminal back, with the last frame in its scrollback.
func (s *Screen) close() error {
	if s.Size == nil {
		return nil
	}
	if _, err := io.WriteString(s.Out, leaveFullScreen); err != nil {
		return err
	}
	return s.print(s.frame)
}

func (s *Screen) print(lines []string) error {
	_, err := io.WriteString(s.Out, strings.Join(lines, "\n")+"\n")
	return err
}
