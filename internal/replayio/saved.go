package replayio

import "bytes"

// Missaved says how a line that could not be read was saved wrongly, if that shows.
func Missaved(line []byte) (cause string, ok bool) {
	switch {
	case bytes.HasPrefix(line, []byte("\xff\xfe")) || bytes.HasPrefix(line, []byte("\xfe\xff")) || bytes.HasPrefix(line, []byte("{\x00")):
		return "the file is UTF-16; save it as UTF-8", true
	case bytes.Contains(line, []byte("}\r")):
		return "the lines end in a carriage return alone; save the file with LF or CRLF", true
	case bytes.Equal(line, []byte("{")) || bytes.HasPrefix(line, []byte("[")):
		return "expected a JSON object on a line of its own; jq -c writes that, and jq -c '.[]' from an array", true
	}
	return "", false
}
