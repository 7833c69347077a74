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
		OpenAPI    string              `json:"openapi"`
		Info       info                `json:"info"`
		Servers    []serverObject      `json:"servers"`
		Security   []requirement       `json:"security"`
		Paths      map[string]pathItem `json:"paths"`
		Webhooks   map[string]pathItem `json:"webhooks"`
		Components components          `json:"components"`
	}
	info struct {
		Title       string  `json:"title"`
		Version     string  `json:"version"`
		Description string  `json:"description"`
		License     license `json:"license"`
	}
	license struct {
		Name       string `json:"name"`
		Identifier string `json:"identifier"`
	}
	serverObject struct {
		URL         string `json:"url"`
		Description string `json:"description"`
	}
	requirement map[string][]string  // by the name of a security scheme
	pathItem    map[string]operation // by method, in lower case
	components  struct {
		SecuritySchemes map[string]securityScheme `json:"securitySchemes"`
		Responses       map[string]message        `json:"responses"`
		Schemas         schemas                   `json:"schemas"`
	}
	securityScheme struct {
		Type   string `json:"type"`
		Scheme string `json:"scheme"`
	}
	operation struct {
		ID          string             `json:"operationId"`
		Summary     string             `json:"summary"`
		Description string             `json:"description,omitempty"`
		Security    []requirement      `json:"security,omitzero"`
		Parameters  []parameterObject  `json:"parameters,omitempty"`
		RequestBody *message           `json:"requestBody,omitempty"`
		Responses   map[string]message `json:"responses"`
	}
	parameterObject struct {
		Name        string  `json:"name,omitempty"` // empty for the header of a reply
		In          string  `json:"in,omitempty"`
		Description string  `json:"description,omitempty"`
		Required    bool    `json:"required,omitempty"`
		Schema      *schema `json:"schema"`
	}
	// A message is the body of a request, or a reply.
	message struct {
		Ref         string                     `json:"$ref,omitempty"`
		Description string                     `json:"description,omitempty"`
		Required    bool                       `json:"required,omitempty"`
		Headers     map[string]parameterObject `json:"headers,omitempty"`
		Content     map[string]mediaType       `json:"content,omitempty"`
	}
	mediaType struct {
		Schema *schema `json:"schema,omitempty"`
	}
)

var (
	pathParameter = regexp.MustCompile(`\{(\w+)\}`)
	userHeader    = parameter{wire.UserHeader, inHeader, "The user as whom admin acts."}
)

// describe returns the OpenAPI document of routes.
func describe(routes []route) document {
	s := schemas{}
	d := document{
		OpenAPI: "3.1.0",
		Info: info{
			Title: "feedlatch", Version: "1", License: license{"MIT", "MIT"},
			Description: "Feeds, webhooks, users and keys are addressed by name or id. " +
				"A reply may gain fields, and an enum values; an unknown field or query parameter in a request is an error.",
		},
		Servers:  []serverObject{{"/", "The daemon's `listen` address."}},
		Security: []requirement{{"key": {}}},
		Paths:    map[string]pathItem{},
		Webhooks: s.webhooks(),
		Components: components{
			SecuritySchemes: map[string]securityScheme{"key": {"http", "bearer"}},
			Responses: map[string]message{
				"Error": {Description: "An error", Content: s.content(jsonBody[wire.ErrorReply]())},
			},
			Schemas: s,
		},
	}
	for _, r := range routes {
		if d.Paths[r.path] == nil {
			d.Paths[r.path] = pathItem{}
		}
		d.Paths[r.path][strings.ToLower(r.method)] = s.operation(r)
	}
	return d
}

func (s schemas) operation(r route) operation {
	failure := message{Ref: "#/components/responses/Error"}
	o := operation{
		ID: r.id, Summary: r.summary, RequestBody: s.requestBody(r),
		Responses: map[string]message{strconv.Itoa(r.status): s.reply(r), "4XX": failure, "5XX": failure},
	}
	for _, m := range pathParameter.FindAllStringSubmatch(r.path, -1) {
		o.Parameters = append(o.Parameters, parameterObject{Name: m[1], In: "path", Required: true, Schema: ofType("string")})
	}
	for _, p := range r.query {
		o.Parameters = append(o.Parameters, p.object())
	}
	if r.method == http.MethodPost {
		o.Parameters = append(o.Parameters, idempotencyKey.object())
	}
	if r.path == healthPath {
		o.Security = []requirement{}
	} else {
		o.Description = "A key needs at least the scope `" + string(r.scope) + "`."
		o.Parameters = append(o.Parameters, userHeader.object())
	}
	return o
}

// requestBody is required unless an empty one is a useful request.
func (s schemas) requestBody(r route) *message {
	if r.in.media == "" {
		return nil
	}
	required := r.in.shape == nil || r.method == http.MethodPatch || len(s.object(r.in.shape).Required) > 0
	return &message{Required: required, Content: s.content(r.in)}
}

func (s schemas) reply(r route) message {
	m := message{Description: http.StatusText(r.status), Content: s.content(r.out), Headers: map[string]parameterObject{}}
	if r.out.shape != nil && r.out.shape.Implements(reflect.TypeFor[tagged]()) {
		m.Headers["ETag"] = parameterObject{Description: "The same as `etag`, for If-Match.", Schema: ofType("string")}
	}
	if r.method == http.MethodPost {
		m.Headers[wire.ReplayedHeader] = parameterObject{Description: "`true` if this is the reply to an earlier request.", Schema: ofType("string")}
	}
	return m
}

func (p parameter) object() parameterObject {
	o := parameterObject{Name: p.name, In: "query", Description: p.about, Schema: ofType(p.kind)}
	switch p.kind {
	case inHeader:
		o.In = "header"
		o.Schema = ofType("string")
	case "array":
		o.Schema.Items = ofType("string")
	}
	o.Schema.Enum = enums["?"+p.name]
	return o
}

func (s schemas) content(b body) map[string]mediaType {
	switch {
	case b.media == "":
		return nil
	case b.shape != nil:
		return map[string]mediaType{b.media: {s.of(b.shape)}}
	case strings.HasPrefix(b.media, "text/"):
		return map[string]mediaType{b.media: {ofType("string")}}
	}
	return map[string]mediaType{b.media: {}}
}
