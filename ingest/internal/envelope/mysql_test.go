package envelope

import (
	"encoding/json"
	"os"
	"testing"
)

func TestEveryMySQLType(t *testing.T) {
	file, err := os.ReadFile("../../../../shared/data/changelogs/flink-cdc/debezium-data-schema-exclude.json")
	if err != nil {
		t.Skip(err)
	}
	var events map[string]json.RawMessage
	if err := json.Unmarshal(file, &events); err != nil {
		t.Fatal(err)
	}
	decoder := shelf{}.decoder(t, `(id numeric(20,0) PRIMARY KEY, int_un_c bigint, big_c bigint, big_un_c numeric(20,0), float_c real,
		decimal_c numeric(8,4), big_decimal_c numeric(65,1), bit1_c boolean, tiny1_c boolean, date_c date, time_c time(6),
		datetime3_c timestamp(3), datetime6_c timestamp(6), timestamp_c timestamptz, blob_c bytea, year_c int, set_c text, json_c jsonb,
		x float8 OPTIONS (path 'point_c.x')) WITH (envelope = 'debezium', decimal_encoding = 'base64')`, "*")
	want := func(minute string) string {
		return `put [1] [1 4294967295 9223372036854775807 18446744073709551615 123.102 123.4567 34567892.1 false true "2020-07-17" "18:00:22" ` +
			`"2020-07-17T18:00:22.123" "2020-07-17T18:00:22.123456" "2020-07-17T18:` + minute + `:22+00:00" "\\x10" 2021 "a,b" {"key1":"value1"} 1]`
	}
	runOn(t, decoder, step{null, string(events["expected_snapshot"]), want("00")}, step{null, string(events["expected_binlog"]), want("33")})
}
