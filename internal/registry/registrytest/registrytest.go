// Package registrytest is the embedded registry with switches that make it fail.
package registrytest

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"viewd/internal/registry"
	"viewd/internal/registry/embedded"
)

// Registry is an http.Handler. It is safe for concurrent use.
type Registry struct {
	*embedded.Registry
	URL string // set by Start

	status, refusal, requests atomic.Int64
	login                     atomic.Pointer[[2]string]
}

// New returns an empty registry that is not being served.
func New() *Registry { return &Registry{Registry: embedded.New()} }

// Start serves an empty registry on loopback until the test ends.
func Start(t testing.TB) *Registry {
	r := New()
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// Client returns a client, without a login, of a registry that was started.
func (r *Registry) Client(t testing.TB, logger *slog.Logger) *registry.Client {
	client, err := registry.NewClient(registry.Config{URLs: []string{r.URL}}, logger)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

// FailWith answers every request with an HTTP status, until it is called with 0.
func (r *Registry) FailWith(status int) { r.status.Store(int64(status)) }

// RequireLogin refuses requests without this basic authentication.
func (r *Registry) RequireLogin(username, password string) {
	r.login.Store(&[2]string{username, password})
}

// RefuseSchemas makes every registration fail with an HTTP status, until it is called with 0.
func (r *Registry) RefuseSchemas(status int) { r.refusal.Store(int64(status)) }

// Requests counts the requests so far, failed ones too.
func (r *Registry) Requests() int { return int(r.requests.Load()) }

func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.requests.Add(1)
	username, password, _ := request.BasicAuth()
	refusal := int(r.refusal.Load())
	switch status, login := int(r.status.Load()), r.login.Load(); {
	case status != 0:
		embedded.Fail(w, status, http.StatusText(status))
	case login != nil && *login != [2]string{username, password}:
		embedded.Fail(w, http.StatusUnauthorized, "Unauthorized")
	case refusal != 0 && request.Method == http.MethodPost && strings.HasSuffix(request.URL.Path, "/versions"):
		embedded.Fail(w, refusal, "The schema is incompatible with an earlier one, or this user may not write")
	default:
		r.Registry.ServeHTTP(w, request)
	}
}
