//go:build integration

package chain

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"viewd/internal/registry/embedded"
)

// serveApicurio answers the one call of Apicurio's own API that its converter makes
// to register a schema, and returns the URL. viewd then finds the schema by Confluent's API.
func serveApicurio(t *testing.T, registry *embedded.Registry) string {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /apis/registry/v2/groups/{group}/artifacts", func(w http.ResponseWriter, request *http.Request) {
		schema, err := io.ReadAll(request.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		added := registry.Add(request.Header.Get("X-Registry-ArtifactId"), embedded.Schema{Text: string(schema)})
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"id":%q,"version":"%d","type":"AVRO","globalId":%d,"contentId":%[3]d}`, added.Subject, added.Version, added.ID)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL + "/apis/registry/v2"
}
