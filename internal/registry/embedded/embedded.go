// Package embedded is a small schema registry in memory, written from the documentation
// of Confluent's REST API. It stores schemas as text, and checks neither them nor their
// compatibility.
package embedded

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"

	"viewd/internal/registry"
)

const maxRequestBytes = 8 << 20

// The API's error codes. The first three digits are the HTTP status.
const (
	subjectNotFound = 40401
	versionNotFound = 40402
	schemaNotFound  = 40403
	invalidSchema   = 42201
)

// Schema is a schema as the API takes and gives it.
type Schema struct {
	Type       registry.Type `json:"schemaType,omitempty"`
	Text       string        `json:"schema"`
	References []Reference   `json:"references,omitempty"`
}

// Reference names a version of a subject.
type Reference struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

// GUID depends only on the schema.
func (s Schema) GUID() registry.ID {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %v", cmp.Or(s.Type, registry.Avro), s.Text, s.References))
	return registry.GUID([16]byte(sum[:]))
}

// Version is a schema under a subject.
type Version struct {
	Subject string `json:"subject"`
	Version int    `json:"version"`
	ID      int32  `json:"id"`
	GUID    string `json:"guid"`
	Schema
}

// Registry is an http.Handler. It is safe for concurrent use.
type Registry struct {
	routes *http.ServeMux

	mu       sync.Mutex
	schemas  map[registry.ID]Schema
	numbers  map[registry.ID]int32 // by GUID
	subjects map[string][]Version
	last     int32
}

// New returns an empty registry.
func New() *Registry {
	r := &Registry{
		routes: http.NewServeMux(), schemas: map[registry.ID]Schema{}, numbers: map[registry.ID]int32{}, subjects: map[string][]Version{},
	}
	r.routes.HandleFunc("GET /schemas/ids/{id}", r.getSchema)
	r.routes.HandleFunc("GET /schemas/guids/{id}", r.getSchema)
	r.routes.HandleFunc("GET /subjects", r.listSubjects)
	r.routes.HandleFunc("GET /subjects/{subject}/versions", r.listVersions)
	r.routes.HandleFunc("GET /subjects/{subject}/versions/{version}", r.getVersion)
	r.routes.HandleFunc("POST /subjects/{subject}/versions", r.register)
	r.routes.HandleFunc("POST /subjects/{subject}", r.lookUp)
	return r
}

func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.routes.ServeHTTP(w, request)
}

// Add registers a schema under a subject. Equal schemas get one number.
func (r *Registry) Add(subject string, schema Schema) Version {
	r.mu.Lock()
	defer r.mu.Unlock()
	guid := schema.GUID()
	if _, known := r.numbers[guid]; !known {
		r.put(registry.Number(r.last+1), schema)
	}
	versions := r.subjects[subject]
	if i := slices.IndexFunc(versions, func(v Version) bool { return v.GUID == guid.String() }); i >= 0 {
		return versions[i]
	}
	added := Version{subject, len(versions) + 1, r.numbers[guid], guid.String(), schema}
	r.subjects[subject] = append(versions, added)
	return added
}

// Put stores a schema under an id of the caller's choice, and under no subject.
func (r *Registry) Put(id registry.ID, schema Schema) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.put(id, schema)
}

func (r *Registry) put(id registry.ID, schema Schema) {
	r.schemas[id], r.schemas[schema.GUID()] = schema, schema
	if number, ok := id.Number(); ok {
		r.numbers[schema.GUID()], r.last = number, max(r.last, number)
	}
}

// Versions lists a subject's schemas, oldest first.
func (r *Registry) Versions(subject string) []Version {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.subjects[subject])
}

func (r *Registry) getSchema(w http.ResponseWriter, request *http.Request) {
	id, valid := registry.ParseID(request.PathValue("id"))
	r.mu.Lock()
	schema, found := r.schemas[id]
	r.mu.Unlock()
	if !valid || !found {
		Fail(w, schemaNotFound, "Schema not found")
		return
	}
	respond(w, http.StatusOK, schema)
}

func (r *Registry) listSubjects(w http.ResponseWriter, _ *http.Request) {
	r.mu.Lock()
	subjects := slices.Sorted(maps.Keys(r.subjects))
	r.mu.Unlock()
	respond(w, http.StatusOK, subjects)
}

// subject answers the request itself if there is no such subject.
func (r *Registry) subject(w http.ResponseWriter, request *http.Request) ([]Version, bool) {
	versions := r.Versions(request.PathValue("subject"))
	if len(versions) == 0 {
		Fail(w, subjectNotFound, "Subject not found")
	}
	return versions, len(versions) > 0
}

func (r *Registry) listVersions(w http.ResponseWriter, request *http.Request) {
	if versions, ok := r.subject(w, request); ok {
		var numbers []int
		for _, v := range versions {
			numbers = append(numbers, v.Version)
		}
		respond(w, http.StatusOK, numbers)
	}
}

func (r *Registry) getVersion(w http.ResponseWriter, request *http.Request) {
	versions, ok := r.subject(w, request)
	if !ok {
		return
	}
	number, _ := strconv.Atoi(request.PathValue("version"))
	if number == -1 || request.PathValue("version") == "latest" {
		number = len(versions)
	}
	if number < 1 || number > len(versions) {
		Fail(w, versionNotFound, "Version not found")
		return
	}
	respond(w, http.StatusOK, versions[number-1])
}

func (r *Registry) register(w http.ResponseWriter, request *http.Request) {
	if schema, ok := offered(w, request); ok {
		respond(w, http.StatusOK, r.Add(request.PathValue("subject"), schema))
	}
}

func (r *Registry) lookUp(w http.ResponseWriter, request *http.Request) {
	schema, ok := offered(w, request)
	if !ok {
		return
	}
	versions, ok := r.subject(w, request)
	if i := slices.IndexFunc(versions, func(v Version) bool { return v.GUID == schema.GUID().String() }); i >= 0 {
		respond(w, http.StatusOK, versions[i])
	} else if ok {
		Fail(w, schemaNotFound, "Schema not found")
	}
}

func offered(w http.ResponseWriter, request *http.Request) (schema Schema, ok bool) {
	if json.UnmarshalRead(http.MaxBytesReader(w, request.Body, maxRequestBytes), &schema) != nil || schema.Text == "" {
		Fail(w, invalidSchema, "Invalid schema")
		return schema, false
	}
	return schema, true
}

// Fail answers with one of the API's error codes, or with an HTTP status as its code.
func Fail(w http.ResponseWriter, code int, message string) {
	status := code
	if code > 999 {
		status = code / 100
	}
	respond(w, status, struct {
		Code    int    `json:"error_code"`
		Message string `json:"message"`
	}{code, message})
}

func respond[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", registry.ContentType)
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body) // the client has gone
}
