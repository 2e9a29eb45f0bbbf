// Package chaos has the test that holds the viewd binary to its promises on three Apache
// Kafka brokers, while it is killed, paused, wiped and overlapped, and they are killed:
//
//	go test -tags integration ./internal/chaos -v -timeout 1h -faults 200 -seed 1
//
// Money moves among ten accounts. A consumer that shares no code with viewd records all
// that is committed, and an audit replays that, commit by commit. The seed picks the
// faults and the traffic, but not the timing, so a failure leaves its logs behind.
package chaos
