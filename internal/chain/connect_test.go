//go:build integration

package chain

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"
)

// ability is something that Debezium passes on only under some settings.
type ability uint8

const (
	truncates      ability = 1 << iota
	exactNumerics          // NaN, the infinities, and trailing zeros where no scale is declared
	exactIntervals         // months and days
	unknownTypes           // which no connector here has: interval[] is one
)

type settings = map[string]string

// source is one of Debezium's connectors on the database, and how viewd reads its topics.
type source struct {
	name     string
	settings settings // beyond those of the example
	options  string   // of viewd's tables
	can      ability
}

func (c *chain) sources() []source {
	return []source{
		{name: "default", options: "envelope = 'debezium'"},
		{
			name: "schemaless", options: "envelope = 'debezium', decimal_encoding = 'text'", can: truncates | exactNumerics | exactIntervals,
			settings: settings{
				"key.converter": jsonConverter, "key.converter.schemas.enable": "false",
				"value.converter": jsonConverter, "value.converter.schemas.enable": "false",
				"decimal.handling.mode": "string", "interval.handling.mode": "string", "skipped.operations": "none",
			},
		},
		{
			name: "flattened", options: "envelope = 'upsert'",
			settings: settings{"transforms": "flatten", "transforms.flatten.type": "io.debezium.transforms.ExtractNewRecordState"},
		},
		{name: "avro", options: "envelope = 'debezium', format = 'avro'", can: truncates, settings: c.avroSettings()},
	}
}

const jsonConverter = "org.apache.kafka.connect.json.JsonConverter"

// avroSettings has Apicurio's converter write Confluent's framing.
func (c *chain) avroSettings() settings {
	all := settings{"skipped.operations": "none", "schema.name.adjustment.mode": "avro"}
	url := serveApicurio(c.t, c.registry.Registry)
	for _, converter := range []string{"key.converter", "value.converter"} {
		all[converter] = "io.apicurio.registry.utils.converter.AvroConverter"
		for name, value := range (settings{
			"url": url, "auto-register": "true", "id-handler": "io.apicurio.registry.serde.Legacy4ByteIdHandler", "use-id": "contentId",
			"headers.enabled": "false", "dereference-schema": "true", "serializer.dereference-schema": "true",
		}) {
			all[converter+".apicurio.registry."+name] = value
		}
	}
	return all
}

type connector struct {
	Name   string   `json:"name"`
	Config settings `json:"config"`
}

// debezium is the example's connector, with the test's database and names.
func (c *chain) debezium(s source) connector {
	var example connector
	must(c.t, json.Unmarshal([]byte(c.exampleFile("connector.json")), &example))
	port, user := c.postgres.Login()
	maps.Copy(example.Config, settings{
		"database.hostname": "127.0.0.1", "database.port": port, "database.user": user,
		"topic.prefix": c.topic(s.name), "slot.name": s.name + "_slot", "publication.name": s.name + "_publication",
	})
	if s.settings != nil { // the example's tables are read through the default connector alone
		example.Config["table.include.list"] = "public.things,public.labels"
		maps.Copy(example.Config, s.settings)
	}
	return connector{c.topic(s.name), example.Config}
}

// startConnect runs all the connectors in one worker. Its converters are those of Kafka's own sample settings.
func (c *chain) startConnect(connectors []connector) {
	args := []string{"org.apache.kafka.connect.cli.ConnectStandalone", c.write("worker.properties", fmt.Sprintf(`
bootstrap.servers=%s
key.converter=%s
value.converter=%[2]s
offset.storage.file.filename=offsets
listeners=http://127.0.0.1:0
rest.advertised.host.name=127.0.0.1
plugin.discovery=service_load
plugin.path=%[3]s/plugins
`, strings.Join(c.brokers, ","), jsonConverter, c.jars))}
	for _, connector := range connectors {
		text, err := json.Marshal(connector)
		must(c.t, err)
		args = append(args, c.write(connector.Name+".json", string(text)))
	}
	c.startJava("connect", regexp.MustCompile(`Task threw an uncaught and unrecoverable|Stopping after connector error`), args...)
}
