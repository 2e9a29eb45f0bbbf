package optimize_test

import (
	"fmt"
	"testing"
	"time"

	"viewd/internal/dataflow"
	"viewd/internal/dataflow/flowtest"
)

func joinedCalls(t *testing.T, condition string) *flowtest.Flow {
	t.Helper()
	flow := flowtest.New(t, `CREATE TABLE hens (id int PRIMARY KEY); CREATE TABLE calls (hen int, heard timestamptz);
		CREATE MATERIALIZED VIEW v WITH (envelope = 'diff') AS SELECT id FROM calls JOIN hens ON id = hen WHERE `+condition, dataflow.Config{})
	flow.Clock = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	flow.Send("hens", "1", `{"id":1}`)
	return flow
}

var lastHour = []string{"heard > now() - interval '1 hour'", "heard + interval '1 hour' > now()", "now() <= heard + interval '1 hour'"}

func TestExpiredRowsLeaveTheJoin(t *testing.T) {
	for _, condition := range lastHour {
		flow := joinedCalls(t, condition)
		for hen := range 100 {
			flow.Send("calls", "", fmt.Sprintf(`{"hen":%d,"heard":"2030-01-01T00:00:00Z"}`, hen))
		}
		flow.Step()
		flow.Expect("v", "1")
		flow.Clock = flow.Clock.Add(2 * time.Hour)
		flow.Step()
		flow.Step()
		if flow.Expect("v"); flow.Records() > 10 {
			t.Errorf("%s: %d records are left", condition, flow.Records())
		}
	}
}

func TestABoundBelowAJoinFailsOnNoRow(t *testing.T) {
	for _, condition := range lastHour {
		flow := joinedCalls(t, condition)
		flow.Send("calls", "", `{"hen":2,"heard":"294276-12-31 23:59:59+00"}`)
		flow.Send("calls", "", `{"hen":1,"heard":"30000-01-01 00:00:00+00"}`)
		flow.Send("calls", "", `{"hen":1,"heard":"4000-01-01 00:00:00+00 BC"}`)
		flow.Step()
		flow.Expect("v", "1")
	}
}
