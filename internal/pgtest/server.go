// Package pgtest runs a throw-away PostgreSQL for tests to compare with. The
// server listens on a socket in its own folder, and is reached through psql.
package pgtest

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const superuser = "oracle"

// Server is a running PostgreSQL with time zone UTC and collation C.UTF-8.
type Server struct {
	programs string // the folder of initdb, pg_ctl and psql
	dir      string
	port     string
}

// Start starts a server that ends with the test. It fails the test if PostgreSQL is not installed.
func Start(tb testing.TB) *Server {
	tb.Helper()
	return start(tb, "5432", "-c listen_addresses=")
}

// StartLogical starts a server for a change-data-capture connector: it has logical
// replication, and listens on a port of 127.0.0.1 too.
func StartLogical(tb testing.TB) *Server {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	listener.Close()
	return start(tb, port, "-c listen_addresses=127.0.0.1 -c wal_level=logical")
}

// Login is what a client of a server from StartLogical needs. There is no password.
func (s *Server) Login() (port, user string) { return s.port, superuser }

func start(tb testing.TB, port, settings string) *Server {
	tb.Helper()
	programs := findPrograms(tb)
	// A socket's path must be short, and tb.TempDir's is not.
	dir, err := os.MkdirTemp("", "pgtest")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			tb.Error(err)
		}
	})
	s := &Server{programs: programs, dir: dir, port: port}
	s.control(tb, "initdb", "-U", superuser, "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
	s.control(tb, "pg_ctl", "start", "-w", "-l", "log", "-o",
		"-k '"+dir+"' -p "+port+" "+settings+" -c fsync=off -c jit=off -c timezone=UTC")
	tb.Cleanup(func() { s.control(tb, "pg_ctl", "stop", "-m", "immediate") })
	return s
}

// findPrograms takes the folder in VIEWD_TEST_POSTGRES, or else prefers Debian's
// PostgreSQL 15, the version that viewd follows.
func findPrograms(tb testing.TB) string {
	tb.Helper()
	if chosen := os.Getenv("VIEWD_TEST_POSTGRES"); chosen != "" {
		return chosen
	}
	others, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is well formed
	for _, name := range append([]string{"/usr/lib/postgresql/15/bin/initdb", "initdb"}, others...) {
		path, err := exec.LookPath(name)
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if err == nil {
			return filepath.Dir(path)
		}
	}
	tb.Fatal("this test needs PostgreSQL's server programs (Debian: apt-get install postgresql)")
	return ""
}

// command leaves out the caller's environment, so that no PG variable can point it at another server.
func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.programs, program), args...)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "PGCLIENTENCODING=UTF8"}
	return cmd
}

func (s *Server) control(tb testing.TB, program string, args ...string) {
	tb.Helper()
	cmd := s.command(program, append(args, "-D", "data")...)
	if err := dropRoot(cmd); err != nil {
		tb.Fatal(err)
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("%s: %v\n%s", program, err, output)
	}
}

// Run runs a script and returns its result rows, with | between columns. Any error fails the test.
func (s *Server) Run(tb testing.TB, script string) []string {
	tb.Helper()
	var problems bytes.Buffer
	cmd := s.command("psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-h", s.dir, "-p", s.port, "-U", superuser, "postgres")
	cmd.Stdin, cmd.Stderr = strings.NewReader(script), &problems
	output, err := cmd.Output()
	if err != nil {
		tb.Fatalf("psql: %v\n%s", err, &problems)
	}
	lines := strings.Split(string(output), "\n")
	return lines[:len(lines)-1]
}
