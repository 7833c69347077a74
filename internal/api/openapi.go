package api

import (
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// The parts of OpenAPI 3.1 that the document uses.
type (
	document struct {
		OpenAPI    string                          `json:"openapi"`
		Info       map[string]string               `json:"info"`
		Security   []map[string][]string           `json:"security"`
		Paths      map[string]map[string]operation `json:"paths"`
		Components components                      `json:"components"`
	}
	components struct {
		SecuritySchemes map[string]map[string]string `json:"securitySchemes"`
		Schemas         schemas                      `json:"schemas"`
	}
	operation struct {
		ID          string                `json:"operationId"`
		Summary     string                `json:"summary"`
		Security    []map[string][]string `json:"security,omitzero"`
		Parameters  []parameterObject     `json:"parameters,omitempty"`
		RequestBody *message              `json:"requestBody,omitempty"`
		Responses   map[string]message    `json:"responses"`
	}
	parameterObject struct {
		Name        string  `json:"name"`
		In          string  `json:"in"`
		Description string  `json:"description,omitempty"`
		Required    bool    `json:"required,omitempty"`
		Schema      *schema `json:"schema"`
	}
	message struct {
		Description string               `json:"description,omitempty"`
		Content     map[string]mediaType `json:"content,omitempty"`
	}
	mediaType struct {
		Schema *schema `json:"schema,omitempty"`
	}
	schema struct {
		Ref         string             `json:"$ref,omitempty"`
		Type        any                `json:"type,omitempty"` // a name, or a list of names
		Format      string             `json:"format,omitempty"`
		Description string             `json:"description,omitempty"`
		AnyOf       []*schema          `json:"anyOf,omitempty"`
		Items       *schema            `json:"items,omitempty"`
		Properties  map[string]*schema `json:"properties,omitempty"`
		Required    []string           `json:"required,omitempty"`
		Values      *schema            `json:"additionalProperties,omitempty"`
	}
	schemas map[string]*schema
)

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// describe returns the OpenAPI document of routes.
func describe(routes []route) document {
	d := document{
		OpenAPI: "3.1.0",
		Info: map[string]string{
			"title": "feedlatch", "version": "1",
			"description": "Feeds, webhooks, users and keys are addressed by name or id. " +
				"A reply may gain fields; an unknown field in a request is an error.",
		},
		Security: []map[string][]string{{"key": {}}},
		Paths:    map[string]map[string]operation{},
		Components: components{
			SecuritySchemes: map[string]map[string]string{"key": {"type": "http", "scheme": "bearer"}},
			Schemas:         schemas{},
		},
	}
	for _, r := range routes {
		if d.Paths[r.path] == nil {
			d.Paths[r.path] = map[string]operation{}
		}
		d.Paths[r.path][strings.ToLower(r.method)] = d.Components.Schemas.operation(r)
	}
	return d
}

func (s schemas) operation(r route) operation {
	o := operation{ID: r.id, Summary: r.summary, Responses: map[string]message{
		strconv.Itoa(r.status): {http.StatusText(r.status), s.content(r.out)},
		"default":              {"An error", s.content(jsonBody[wire.ErrorReply]())},
	}}
	if r.in.media != "" {
		o.RequestBody = &message{Content: s.content(r.in)}
	}
	for _, m := range pathParameter.FindAllStringSubmatch(r.path, -1) {
		o.Parameters = append(o.Parameters, parameterObject{m[1], "path", "", true, &schema{Type: "string"}})
	}
	for _, p := range r.query {
		o.Parameters = append(o.Parameters, parameterObject{p.name, "query", p.about, false, &schema{Type: p.kind}})
	}
	if r.path == healthPath {
		o.Security = []map[string][]string{}
	} else {
		o.Parameters = append(o.Parameters, parameterObject{wire.UserHeader, "header", "The user as whom admin acts.", false, &schema{Type: "string"}})
	}
	return o
}

func (s schemas) content(b body) map[string]mediaType {
	switch {
	case b.media == "":
		return nil
	case b.shape == nil:
		return map[string]mediaType{b.media: {}}
	}
	return map[string]mediaType{b.media: {s.of(b.shape)}}
}

// ownJSON holds the schemas of the types that write or read themselves.
var ownJSON = map[reflect.Type]*schema{
	reflect.TypeFor[wire.Time]():       {Type: []string{"string", "null"}, Format: "date-time"},
	reflect.TypeFor[wire.NullString](): {Type: []string{"string", "null"}},
	reflect.TypeFor[wire.NullInt]():    {Type: []string{"integer", "null"}},
	reflect.TypeFor[wire.Duration]():   {Type: "string", Description: "A duration, such as 90s, 12h or 30d."},
	reflect.TypeFor[wire.Ref]():        {Type: []string{"string", "integer"}, Description: "A feed's name or id."},
	reflect.TypeFor[wire.Item]():       {Description: "A payload, as a receiver gets it."},
}

// of returns the schema of t, and adds those of the structs in it to s.
func (s schemas) of(t reflect.Type) *schema {
	if own := ownJSON[t]; own != nil {
		return own
	}
	switch t.Kind() {
	case reflect.Bool:
		return &schema{Type: "boolean"}
	case reflect.String:
		return &schema{Type: "string"}
	case reflect.Int, reflect.Int64:
		return &schema{Type: "integer"}
	case reflect.Slice:
		return &schema{Type: "array", Items: s.of(t.Elem())}
	case reflect.Map:
		return &schema{Type: "object", Values: s.of(t.Elem())}
	case reflect.Pointer:
		return either(s.of(t.Elem()), "null")
	}
	name, _, generic := strings.Cut(t.Name(), "[")
	switch {
	case name == "Optional":
		return either(s.of(t.Field(0).Type), "null")
	case generic:
		return s.object(t)
	}
	s[name] = s.object(t)
	if name == "Rule" {
		s[name] = either(s[name], "string")
	}
	return &schema{Ref: "#/components/schemas/" + name}
}

func either(s *schema, otherType string) *schema {
	return &schema{AnyOf: []*schema{s, {Type: otherType}}}
}

func (s schemas) object(t reflect.Type) *schema {
	object := &schema{Type: "object", Properties: map[string]*schema{}}
	for _, field := range reflect.VisibleFields(t) {
		if field.Anonymous {
			continue
		}
		name, _, optional := strings.Cut(field.Tag.Get("json"), ",")
		object.Properties[name] = s.of(field.Type)
		if !optional {
			object.Required = append(object.Required, name)
		}
	}
	return object
}
