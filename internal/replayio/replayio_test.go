package replayio

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"viewd/internal/topic"
)

func readAll(in io.Reader) (lines []Line, err error) {
	reader := NewReader(in, func(name string) bool { return name != "unwanted" })
	for {
		line, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return lines, nil
		}
		if err != nil {
			return lines, err
		}
		lines = append(lines, line)
	}
}

func expectLines(t *testing.T, input string, want ...Line) {
	t.Helper()
	got, err := readAll(strings.NewReader(input))
	if err != nil || len(got) != len(want) {
		t.Fatalf("got %d lines and %v, want %d lines", len(got), err, len(want))
	}
	for i := range want {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Errorf("line %d:\n got %.400s\nwant %.400s", i, fmt.Sprint(got[i]), fmt.Sprint(want[i]))
		}
	}
}

func on(name string, index int32, m topic.Message) Line {
	if m.Timestamp == 0 { // not given
		m.Timestamp = -1
	}
	return Line{Partition: topic.Partition{Topic: name, Index: index}, Message: m}
}

func TestReader(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	header := topic.EncodeHeaders(topic.Header{Name: "h", Value: []byte("v")}, topic.Header{Name: "h"})
	expectLines(t, "\ufeff"+`{"topic":"a","key":{"id": 1},"payload":{"v":1.50,"v":2}}`+"\r\n\r\n"+`
		{"topic":"unwanted","payload":1}
		{"payload":"","topic":"a","key":null}
		{"topic":"a","partition":3,"offset":40,"tstype":"create","ts":17,"broker":1,"headers":["h","v","h",null],"key":"\"k\"\n"}
		{"topic":"a","partition":3,"headers":{"h":"v","h":null},"key_base64":"/wA=","payload_base64":""}
		{"commit":true}
		{"topic":"b","key":"`+"\xff"+`\u0000é\ud83d\ude00","payload":"`+long+`"}
		{"commit":true,"epoch":4,"now":"2031-05-06T09:00:00.5+02:00"}`,
		on("a", 0, topic.Message{Key: []byte(`{"id": 1}`), Value: []byte(`{"v":1.50,"v":2}`)}),
		on("a", 0, topic.Message{Offset: 1, Value: []byte{}}),
		on("a", 3, topic.Message{Offset: 40, Timestamp: 17, Headers: header, Key: []byte("\"k\"\n")}),
		on("a", 3, topic.Message{Offset: 41, Headers: header, Key: []byte{0xff, 0}, Value: []byte{}}),
		Line{Commit: true},
		on("b", 0, topic.Message{Key: []byte("\xff\x00é😀"), Value: []byte(long)}),
		Line{Commit: true, Now: time.Date(2031, 5, 6, 7, 0, 0, 5e8, time.UTC)},
	)
}

func TestBadLines(t *testing.T) {
	for line, want := range map[string]string{
		`{"topic":"a","paylaod":1}`:   `"paylaod" is not a known field`,
		`{"topic":"a","payload":`:     "malformed JSON",
		`{"topic":"a"`:                "malformed JSON",
		`{"topic":"a",}`:              "malformed JSON",
		`{"topic":"a"} {"topic":"a"}`: "more follows",
		`[]`:                          "expected a JSON object",
		`{"payload":1}`:               `needs "topic"`,
		`{"topic":7}`:                 `"topic" must be`,
		`{"topic":"a","key":1,"key_base64":"AA"}`:    `"key" is given twice`,
		`{"topic":"a","key_base64":"!"}`:             "not base64",
		`{"topic":"a","key_base64":5}`:               "must be a string",
		`{"topic":"a","key":"\ud800"}`:               "surrogate",
		`{"topic":"a","partition":-1}`:               `"partition" must be an integer`,
		`{"topic":"a","offset":1.5}`:                 `"offset" must be an integer`,
		`{"topic":"a","headers":["h"]}`:              `"headers" must be`,
		`{"topic":"a","now":"2030-01-01T00:00:00Z"}`: `"now" belongs`,
		`{"commit":true,"topic":"a"}`:                `"topic" does not belong`,
		`{"commit":false}`:                           "must be true",
		`{"commit":true,"now":"soon"}`:               `"now" must be a time`,
	} {
		lines, err := readAll(strings.NewReader("{\"commit\":true}\n\n" + line))
		bad, ok := errors.AsType[*Error](err)
		if !ok || len(lines) != 1 || bad.Line != 3 || !strings.Contains(bad.Error(), want) {
			t.Errorf("%s gives %v, want %q on line 3", line, err, want)
		}
	}
}

func TestFailedReadIsNotTheEnd(t *testing.T) {
	lines, err := readAll(io.MultiReader(strings.NewReader(`{"commit":true}`), iotest.ErrReader(io.ErrClosedPipe)))
	if len(lines) != 0 || !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v, %v", lines, err)
	}
}

func TestWriterOutputIsInput(t *testing.T) {
	text := topic.EncodeHeaders(topic.Header{Name: "cause", Value: []byte("a\nb")})
	binary := topic.EncodeHeaders(topic.Header{Name: "h", Value: []byte{0xff}}, topic.Header{Name: "h"})
	now := time.Date(2030, 1, 2, 3, 4, 5, 6000, time.UTC)
	var out bytes.Buffer
	writer := NewWriter(&out)
	err := errors.Join(writer.Epoch(1, now, []Record{
		{Topic: "v", Key: []byte(`{"k":2}`), JSON: true},
		{Topic: "v", Key: []byte(`{"k":1}`), Value: []byte(`{"k":1}`), Headers: text, JSON: true},
		{Topic: "dead", Value: []byte{0xff}, Headers: binary},
		{Topic: "dead", Key: []byte{}, Value: []byte(`{"k":`), Headers: text},
	}), writer.Epoch(2, now, nil))
	want := `{"topic":"dead","key":"","payload":"{\"k\":","headers":["cause","a\nb"]}
{"topic":"dead","key":null,"payload_base64":"/w==","headers_base64":["aA==","/w==","aA==",null]}
{"topic":"v","key":{"k":1},"payload":{"k":1}}
{"topic":"v","key":{"k":2},"payload":null}
{"commit":true,"epoch":1,"now":"2030-01-02T03:04:05.000006Z"}
{"commit":true,"epoch":2,"now":"2030-01-02T03:04:05.000006Z"}
`
	if err != nil || out.String() != want {
		t.Fatalf("got %v and\n%s\nwant\n%s", err, &out, want)
	}
	expectLines(t, out.String(),
		on("dead", 0, topic.Message{Key: []byte{}, Value: []byte(`{"k":`), Headers: text}),
		on("dead", 0, topic.Message{Offset: 1, Value: []byte{0xff}, Headers: binary}),
		on("v", 0, topic.Message{Key: []byte(`{"k":1}`), Value: []byte(`{"k":1}`)}),
		on("v", 0, topic.Message{Offset: 1, Key: []byte(`{"k":2}`)}),
		Line{Commit: true, Now: now}, Line{Commit: true, Now: now},
	)
}

func TestFailedWriteIsReported(t *testing.T) {
	reading, writing := io.Pipe()
	reading.Close()
	if err := NewWriter(writing).Epoch(1, time.Unix(0, 0), nil); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestAMessageWithoutTsHasNoTimestamp(t *testing.T) {
	line, err := NewReader(strings.NewReader(`{"topic":"a"}`), func(string) bool { return true }).Next()
	if err != nil || line.Message.Timestamp != -1 {
		t.Errorf("got %+v, %v", line, err)
	}
}
