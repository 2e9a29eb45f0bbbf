// Package oracle has the tests that hold viewd's answers to PostgreSQL's after every epoch.
//
// With the build tag integration, TestRandomQueries compares seeded random queries under
// random changes, and TestTPCH the TPC-H workload:
//
//	go test -tags integration ./internal/oracle -run RandomQueries -v -timeout 1h -queries 20000 -seed 1
//
// A difference is shrunk and printed in the form of testdata/findings.txt. TestFindings
// replays that file, and needs no server.
package oracle
