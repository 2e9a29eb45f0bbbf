// Package web serves a pipeline's health and metrics over HTTP.
package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// shutdownGrace is how long requests in progress may delay an exit.
const shutdownGrace = 2 * time.Second

// Status is what the routes report.
type Status struct {
	Ready   func() bool
	Metrics prometheus.Gatherer // served together with those of the Go runtime and the process
}

// Listen takes the port, so that a clash shows before anything else has started.
func Listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("cannot serve HTTP at %s: %w; stop what is there, or set another http.listen", address, syscall.EADDRINUSE)
	case err != nil:
		return nil, fmt.Errorf("cannot serve HTTP at %s, which http.listen names: %w", address, err)
	}
	return listener, nil
}

// Serve answers requests until ctx ends, and then returns nil. It closes the listener.
func Serve(ctx context.Context, listener net.Listener, status Status, logger *slog.Logger) error {
	errorLog := slog.NewLogLogger(logger.Handler(), slog.LevelWarn)
	server := &http.Server{
		Handler: routes(status, errorLog), ErrorLog: errorLog,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(listener) }()
	select {
	case err := <-ended:
		return errors.Join(fmt.Errorf("serving HTTP at %s: %w", listener.Addr(), err), server.Close())
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		server.Close()
	}
	if err := <-ended; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func routes(status Status, errorLog promhttp.Logger) http.Handler {
	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(prometheus.Gatherers{status.Metrics, process}, promhttp.HandlerOpts{ErrorLog: errorLog}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !status.Ready() {
			http.Error(w, "not caught up with the input", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	return mux
}
