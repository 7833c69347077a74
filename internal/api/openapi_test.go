package api

import (
	"bytes"
	"encoding/json"
	"flag"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

var update = flag.Bool("update", false, "rewrite testdata/openapi.json")

const goldenFile = "testdata/openapi.json"

// TestShapesArePinned fails on any change of a route or a JSON shape. Adding one
// is fine: run it with -update. Changing or removing one breaks a promise.
func TestShapesArePinned(t *testing.T) {
	var served bytes.Buffer
	if err := json.Indent(&served, setup(t).keyed.send("GET /openapi.json", nil).body, "", " "); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(goldenFile, served.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	equal(t, served.String(), string(must(os.ReadFile(goldenFile))))
}

// A contract is the OpenAPI document, made to refuse the fields that it does not name.
type contract struct {
	document
	paths *http.ServeMux

	mu       sync.Mutex
	compiler *jsonschema.Compiler
}

var theContract = sync.OnceValue(func() *contract {
	c := &contract{document: describe(new(server).routes()), paths: http.NewServeMux(), compiler: jsonschema.NewCompiler()}
	for path := range c.Paths {
		c.paths.Handle(path, http.NotFoundHandler())
	}
	closed := strings.ReplaceAll(string(must(json.Marshal(c.document))), `"properties":`, `"additionalProperties":false,"properties":`)
	c.compiler.AssertFormat()
	if err := c.compiler.AddResource("urn:openapi", must(jsonschema.UnmarshalJSON(strings.NewReader(closed)))); err != nil {
		panic(err)
	}
	return c
})

// validate holds data to the schema at a place in the document.
func (c *contract) validate(data []byte, place ...string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	pointer := "urn:openapi#"
	for _, part := range place {
		pointer += "/" + url.PathEscape(strings.ReplaceAll(part, "/", "~1"))
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	return must(c.compiler.Compile(pointer)).Validate(value)
}

func checkReply(t *testing.T, req *http.Request, r response) {
	t.Helper()
	c := theContract()
	_, path := c.paths.Handler(req)
	method, status, media := strings.ToLower(req.Method), strconv.Itoa(r.status), r.header.Get("Content-Type")
	documented, known := c.Paths[path][method].Responses[status]
	content, described := documented.Content[media]
	var err error
	switch {
	case r.status >= 400 && media == jsonType:
		err = c.validate(r.body, "components", "schemas", "ErrorReply")
	case !known || !described && len(r.body) > 0:
		t.Errorf("%s %s: the document has no reply %s of type %q", req.Method, path, status, media)
	case content.Schema != nil:
		err = c.validate(r.body, "paths", path, method, "responses", status, "content", media, "schema")
	}
	if err != nil {
		t.Errorf("%s %s: %v\n%s", req.Method, path, err, r.body)
	}
}

func TestTheContractCanFail(t *testing.T) {
	for _, wrong := range []string{`{}`, `{"count":null}`, `{"count":1,"more":2}`} {
		if theContract().validate([]byte(wrong), "components", "schemas", "Count") == nil {
			t.Errorf("%s passes for a Count", wrong)
		}
	}
}

func TestTheManualListsEveryRoute(t *testing.T) {
	manual := string(must(os.ReadFile("../../docs/api.md")))
	var listed []string
	for _, m := range regexp.MustCompile("`((?:GET|POST|PATCH|DELETE) /[^`]*)`").FindAllStringSubmatch(manual, -1) {
		listed = append(listed, m[1])
	}
	served := pluck(new(server).routes(), func(r route) string { return r.method + " " + r.path })
	slices.Sort(listed)
	slices.Sort(served)
	equal(t, slices.Compact(listed), served)
}
