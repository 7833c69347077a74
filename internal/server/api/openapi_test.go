package api

import (
	"bytes"
	"encoding/json"
	"flag"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/feedlatch/feedlatch/notifier"
	"github.com/feedlatch/feedlatch/store/model"
)

var update = flag.Bool("update", false, "rewrite docs/openapi.json")

const goldenFile = "../../../docs/openapi.json"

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
	case content.Schema != nil && media == jsonType:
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

// TestPayloadsAreAsDescribed holds what the notifier renders to the document's webhooks.
func TestPayloadsAreAsDescribed(t *testing.T) {
	now := time.Now()
	full := model.Entry{
		GUID: "1", Title: "Tides", URL: "https://example.org/1", ContentHTML: "<p>High</p>", PublishedAt: now,
		Categories: []string{"sea"}, Media: []model.Media{{URL: "https://example.org/1.mp3"}},
	}
	for _, eventType := range enums["Delivery.type"] {
		for _, entry := range []model.Entry{full, {Truncated: true}} {
			event := model.Event{Number: 1, Type: model.EventType(eventType), CreatedAt: now, Entry: entry}
			subject, _, _ := strings.Cut(eventType, ".")
			for format, webhook := range map[string]string{"item": subject, "slashfeed": "slashfeed", "miniflux": "miniflux"} {
				request := must(notifier.Render(model.Webhook{Format: format}, model.Job{Events: []model.Event{event}}))
				if err := theContract().validate(request.Body, "webhooks", webhook, "post", "requestBody", "content", jsonType, "schema"); err != nil {
					t.Errorf("%s as %s: %v", eventType, format, err)
				}
			}
		}
	}
}

// TestEnumsHaveEveryConstant reads package wire, so that a new value cannot be forgotten.
func TestEnumsHaveEveryConstant(t *testing.T) {
	declared := map[string][]string{}
	for _, file := range must(filepath.Glob("../../wire/*.go")) {
		for _, m := range regexp.MustCompile(`(?m)^\t\w+ +(Code|Health) += "(\w+)"`).FindAllStringSubmatch(string(must(os.ReadFile(file))), -1) {
			declared[m[1]] = append(declared[m[1]], m[2])
		}
	}
	for _, name := range []string{"Code", "Health"} {
		equal(t, slices.Sorted(slices.Values(enums[name])), slices.Sorted(slices.Values(declared[name])))
	}
}

func TestTheManualListsEveryRoute(t *testing.T) {
	manual := string(must(os.ReadFile("../../../docs/reference/api.md")))
	var listed []string
	for _, m := range regexp.MustCompile("`((?:GET|POST|PATCH|DELETE) /[^`]*)`").FindAllStringSubmatch(manual, -1) {
		listed = append(listed, m[1])
	}
	served := pluck(new(server).routes(), func(r route) string { return r.method + " " + r.path })
	slices.Sort(listed)
	slices.Sort(served)
	equal(t, slices.Compact(listed), served)
}
