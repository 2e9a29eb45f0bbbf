package kafkaio

import (
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"viewd/internal/topic"
)

// inPieces has a piece for each "topic value", all in one arena, and ends with an error or none.
func inPieces(last error, pieces ...string) topic.Transaction {
	records := &topic.Records{Partitions: 1}
	return topic.Transaction{More: func() ([]*topic.Records, error) {
		if len(pieces) == 0 {
			return nil, last
		}
		name, value, _ := strings.Cut(pieces[0], " ")
		records.Reset()
		records.Topic, pieces = name, pieces[1:]
		records.Add(nil, []byte(value))
		return []*topic.Records{records}, nil
	}}
}

func TestPiecesMakeOneTransaction(t *testing.T) {
	f := anyKafka(t)
	a, b := f.Topic(1), f.Topic(1)
	f.must(f.log.Claim(f.ctx))
	written, err := f.log.Commit(f.ctx, inPieces(nil, a+" 1", a+" 2", b+" 3", a+" 4"))
	f.must(err)
	if want := (topic.Offsets{{Topic: a}: 3, {Topic: b}: 1}); !maps.Equal(written, want) {
		t.Errorf("wrote up to %v, want %v", written, want)
	}
	f.wantValues(a, "1", "2", "4")
	f.wantValues(b, "3")
	if joins, ends := f.tap.count(kmsg.AddPartitionsToTxn), f.tap.count(kmsg.EndTxn); f.fake != nil && (joins != 2 || ends != 1) {
		t.Errorf("partitions joined in %d requests, and %d ended the transaction", joins, ends)
	}
}

func TestAFailureAfterSomePiecesCommitsNone(t *testing.T) {
	f := anyKafka(t)
	name, refusal := f.Topic(1, "max.message.bytes=1000"), errors.New("refused")
	f.must(f.log.Claim(f.ctx))
	_, err := f.log.Commit(f.ctx, inPieces(refusal, name+" 1", name+" 2"))
	if !errors.Is(err, refusal) || errors.Is(err, topic.ErrUnsettled) {
		t.Fatalf("got %v, want the refusal alone", err)
	}
	f.must(f.log.Claim(f.ctx))
	_, err = f.log.Commit(f.ctx, inPieces(nil, name+" 3", name+" "+strings.Repeat("x", 1000)))
	if err == nil || !strings.Contains(err.Error(), "too large") {
		t.Fatalf("got %v, want a record that is too large", err)
	}
	f.must(f.log.Claim(f.ctx))
	f.must(f.commit(f.log, name, "after"))
	f.wantValues(name, "after")
}

func TestALargeTransactionAsksForTimeBeforeItBegins(t *testing.T) {
	f := anyKafka(t)
	name := f.Topic(1)
	f.must(f.log.Claim(f.ctx))
	for _, test := range []struct{ needed, least, most time.Duration }{
		{time.Second, time.Minute, time.Minute},
		{3 * time.Minute, 3 * time.Minute, 3 * time.Minute},
		{time.Hour, 14 * time.Minute, 15 * time.Minute}, // the broker's maximum
	} {
		txn := inPieces(nil, name+" x")
		txn.Unencoded = slowPace * int(test.needed/time.Second)
		_, err := f.log.Commit(f.ctx, txn)
		if granted := f.log.producer.timeout.granted; err != nil || granted < test.least || granted > test.most {
			t.Errorf("for %v, the timeout is %v, and the error %v", test.needed, granted, err)
		}
	}
	f.wantValues(name, "x", "x", "x")
}
