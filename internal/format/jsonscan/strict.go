package jsonscan

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

var (
	errTooDeep  = fmt.Errorf("objects and arrays nest more than %d deep", MaxDepth)
	errTrailing = errors.New("more follows the value")
)

// SyntaxError is a document that is not valid JSON.
type SyntaxError struct {
	Offset int // where it goes wrong, counted from 0
	Err    error
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("invalid JSON at byte %d: %v", e.Offset+1, e.Err)
}

// readStrictly has jsontext read the value that data starts with, and returns its size.
func (s *Scanner) readStrictly(data []byte, maxDepth int) (int, error) {
	s.buffer = *bytes.NewBuffer(data)
	s.decoder.Reset(&s.buffer)
	for {
		_, err := s.decoder.ReadToken()
		switch depth, offset := s.decoder.StackDepth(), int(s.decoder.InputOffset()); {
		case err != nil:
			return offset, err
		case depth > maxDepth:
			return offset - 1, errTooDeep
		case depth == 0:
			return offset, nil
		}
	}
}

// explain says what is wrong with a document that the scan refused.
func (s *Scanner) explain(data []byte) *SyntaxError {
	offset, err := s.readStrictly(data, MaxDepth)
	syntax, located := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case err == nil:
		_, offset = peek(data, offset)
		return &SyntaxError{offset, errTrailing}
	case errors.Is(err, io.EOF):
		return &SyntaxError{len(data), io.ErrUnexpectedEOF}
	case !located:
		return &SyntaxError{offset, err}
	case errors.Is(err, jsontext.ErrDuplicateName):
		return &SyntaxError{int(syntax.ByteOffset), fmt.Errorf("duplicate field %q", syntax.JSONPointer.LastToken())}
	}
	return &SyntaxError{int(syntax.ByteOffset), syntax.Err}
}
