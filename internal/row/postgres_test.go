//go:build integration

package row_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"viewd/internal/pgtest"
	"viewd/internal/row"
	"viewd/internal/row/rowtest"
)

var (
	seed     = flag.Uint64("seed", 1, "seed of the literals that are compared with PostgreSQL")
	literals = flag.Int("literals", 1500, "how many literals of each kind to compare")
)

var plainISO = regexp.MustCompile(`^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(:\d\d)?)?)?( BC)?$`)

// garbledBounds matches an array's bounds with a sign where no number has one, which PostgreSQL 15 passes over.
var garbledBounds = regexp.MustCompile(`^\s*\[[^]]*(\d[+-]|[+-]\D)`)

type trial struct {
	t    row.Type
	text string
	// refusable marks a literal that may lie outside the part of the grammar that Parse reads.
	refusable bool
}

func TestLiteralsAgainstPostgreSQL(t *testing.T) {
	server := pgtest.Start(t)
	for _, k := range rowtest.Kinds() {
		t.Run(k.String(), func(t *testing.T) { compareLiterals(t, server, randomTrials(k)) })
	}
	t.Run("table", func(t *testing.T) {
		var trials []trial
		for _, c := range parseCases() {
			trials = append(trials, trial{t: c.t, text: c.text})
		}
		compareLiterals(t, server, trials)
	})
	t.Run("zones", func(t *testing.T) { compareLiterals(t, server, zoneTrials()) })
}

func randomTrials(k row.Kind) (trials []trial) {
	r := rand.New(rand.NewPCG(*seed, uint64(k)))
	isTime := slices.Contains([]row.Kind{row.Date, row.Time, row.Timestamp, row.Timestamptz}, k.Element())
	for range *literals {
		c := trial{t: row.Type{Kind: k}, text: rowtest.Literal(r, k)}
		if r.IntN(3) == 0 {
			c.t = rowtest.Modified(r, k)
		}
		written := c.text
		for r.IntN(3) == 0 {
			c.text = rowtest.Mangle(r, c.text)
		}
		c.refusable = isTime && !plainISO.MatchString(c.text) || k.Element() == row.Interval && c.text != written ||
			k.IsArray() && garbledBounds.MatchString(c.text)
		trials = append(trials, c)
	}
	return trials
}

// zoneTrials covers every abbreviation, and the hours around changes of offset.
func zoneTrials() (trials []trial) {
	add := func(text string) { trials = append(trials, trial{t: row.Type{Kind: row.Timestamptz}, text: text}) }
	for _, name := range bytes.Fields([]byte("z utc gmt ut uct zulu wet bst cet cest eet eest sast hkt jst kst awst acst " +
		"aest aedt nzst nzdt ast adt est edt cst cdt mst mdt pst pdt akst akdt hst")) {
		add(fmt.Sprintf("1960-06-01 12:00 %s", name))
		add(fmt.Sprintf("2024-01-01 12:00 %s", name))
	}
	for _, day := range []string{"2024-03-10", "2024-03-31", "2024-10-27", "2024-11-03", "2011-12-30", "2400-03-12", "1883-11-18"} {
		for _, zone := range []string{"America/New_York", "Europe/Dublin", "Pacific/Apia"} {
			for minutes := 0; minutes < 24*60; minutes += 30 {
				add(day + time.Time{}.Add(time.Duration(minutes)*time.Minute).Format(" 15:04 ") + zone)
			}
		}
	}
	return trials
}

// inputCall reads text as a column of type t does. A cast would apply the modifier
// afterwards, which differs at numeric's limits and cuts a varchar short.
func inputCall(t row.Type, text string) string {
	if !t.Modified {
		return pgtest.Quote(text) + "::" + t.String()
	}
	return fmt.Sprintf("(SELECT v FROM json_to_record(json_build_object('v', %s::text)) AS r(v %s))", pgtest.Quote(text), t)
}

func compareLiterals(t *testing.T, server *pgtest.Server, trials []trial) {
	queries := make([]string, len(trials))
	for i, c := range trials {
		queries[i] = inputCall(c.t, c.text)
	}
	refused := 0
	for i, want := range server.Evaluate(t, queries) {
		c := trials[i]
		d, err := row.Parse(nil, c.t, []byte(c.text))
		switch {
		case err != nil && c.t.Kind.IsArray() && strings.HasSuffix(err.Error(), "are not supported"),
			err != nil && c.refusable && want.Error == "":
			refused++
		case err != nil && (c.refusable || err.Error() == want.Error):
		case err != nil:
			t.Errorf("%s: got error %q, want %+v", queries[i], err, want)
		default:
			var compact bytes.Buffer
			if want.Error == "" {
				if err := json.Compact(&compact, []byte(want.JSON)); err != nil {
					t.Fatal(err)
				}
			}
			text, asJSON := row.AppendText(nil, c.t.Kind, d), row.AppendJSON(nil, c.t.Kind, d)
			if string(text) != want.Text || string(asJSON) != compact.String() {
				t.Errorf("%s: got %q and %s, want %+v", queries[i], text, asJSON, want)
			}
		}
	}
	if refused > len(trials)/5 {
		t.Errorf("refused %d of %d literals that PostgreSQL reads", refused, len(trials))
	}
}
