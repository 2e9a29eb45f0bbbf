package web

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
)

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func TestRoutes(t *testing.T) {
	listener, registry := listen(t), prometheus.NewRegistry()
	registry.MustRegister(prometheus.NewGauge(prometheus.GaugeOpts{Name: "viewd_sample"}))
	var ready atomic.Bool
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- Serve(ctx, listener, Status{ready.Load, registry}, slog.New(slog.DiscardHandler)) }()

	expect := func(path string, status int, text string) {
		t.Helper()
		response, err := http.Get("http://" + listener.Addr().String() + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode != status || !strings.Contains(string(body), text) {
			t.Errorf("%s gave %d %q (%v), want %d with %q", path, response.StatusCode, body, err, status, text)
		}
	}
	expect("/healthz", http.StatusOK, "ok")
	expect("/readyz", http.StatusServiceUnavailable, "not caught up")
	ready.Store(true)
	expect("/readyz", http.StatusOK, "ready")
	expect("/metrics", http.StatusOK, "\nviewd_sample 0")
	expect("/metrics", http.StatusOK, "\ngo_memstats_mallocs_total ")
	expect("/metrics", http.StatusOK, "\nprocess_cpu_seconds_total ")
	expect("/other", http.StatusNotFound, "")

	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
	if err := listener.Close(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("the listener was left open: %v", err)
	}
}

func TestTakenPort(t *testing.T) {
	if _, err := Listen(listen(t).Addr().String()); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("got %v, want that the address is in use", err)
	}
}

func TestServeReportsABrokenListener(t *testing.T) {
	listener := listen(t)
	listener.Close()
	if err := Serve(t.Context(), listener, Status{}, slog.New(slog.DiscardHandler)); !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v, want that the listener is closed", err)
	}
}
