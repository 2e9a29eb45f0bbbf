// Package chain tests viewd between programs that are not its own:
//
//	PostgreSQL -> Debezium in Kafka Connect -> Apache Kafka -> viewd -> Java consumers
//
// TestChain needs the build tag integration, Java 17, Maven and PostgreSQL's server programs.
// It runs only on Apache Kafka, as scripts/integration has it do:
//
//	VIEWD_TEST_KAFKA=$(scripts/kafka start /tmp/kafka) \
//		go test -tags integration ./internal/chain -v -seed 7 -transactions 2000
//
// The schema registry is viewd's embedded one, written from the documentation of Confluent's
// API, since neither Confluent's nor Apicurio's can be run from Maven Central alone.
package chain
