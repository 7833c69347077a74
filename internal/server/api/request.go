package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/wire"
)

func invalid(field, format string, args ...any) error {
	return &wire.Error{Code: wire.CodeInvalid, Field: field, Message: fmt.Sprintf(format, args...)}
}

// body reads a body within the limits of its media type, and refuses unread one that says it is too long.
func (c *call) body(media string) ([]byte, error) {
	limit := int64(wire.MaxBody)
	if media == opmlType {
		limit = wire.MaxOPML
		_ = http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(uploadTimeout))
	}
	if c.URL.Path == planPath && c.caller.IsAdmin() {
		limit = wire.MaxDraft
	}
	tooLarge := &wire.Error{Code: wire.CodeTooLarge, Message: fmt.Sprintf("the body may have at most %d MB; send less at a time", limit>>20)}
	switch {
	case c.ContentLength > limit:
		return nil, tooLarge
	case c.Body == nil:
		return nil, nil
	}
	expected := c.ContentLength
	if expected < 0 {
		expected = limit
	}
	if err := c.caller.Need(int(expected)); err != nil {
		return nil, err
	}
	buffer := bytes.NewBuffer(make([]byte, 0, max(c.ContentLength, 0)+bytes.MinRead))
	_, err := buffer.ReadFrom(http.MaxBytesReader(c.w, c.Body, limit))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, tooLarge
	}
	if err != nil {
		return nil, invalid("", "the body did not arrive whole; send it again")
	}
	return buffer.Bytes(), nil
}

// decode reads a JSON body into v. An empty body is an empty object.
func (c *call) decode(v any) error {
	const growth = 32 // A list of empty rules is that much larger once it is decoded.
	data, err := c.body(jsonType)
	if err == nil {
		err = c.caller.Need(growth * len(data))
	}
	if err != nil {
		return err
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(v); err != nil && !errors.Is(err, io.EOF) {
		return explainJSON(err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return invalid("", "the body must be one JSON object, with nothing after it")
	}
	return checkSelection(data)
}

// explainJSON words a decoder's error without Go's names, and without the
// values sent, which may be secrets.
func explainJSON(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field != "" {
			return invalid(wrong.Field, "%s: expected %s", wrong.Field, expectation(wrong.Type))
		}
		return invalid("", "the body must be a JSON object")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return invalid("", "the body is not valid JSON at byte %d; check its quotes and commas, and send it as UTF-8", syntax.Offset)
	}
	// Package json has no type for this error.
	quoted, unknown := strings.CutPrefix(err.Error(), "json: unknown field ")
	field := text.Cut(strings.Trim(quoted, `"`), 100)
	switch {
	case !unknown:
		return invalid("", "the body is not valid JSON, since it ends too soon")
	case strings.EqualFold(field, "secret"):
		return invalid(field, "the API never takes a signing secret: feedlatch makes one, and shows it once, "+
			"when a webhook is added and when its secret is rotated; only the configuration file can set your own")
	case strings.EqualFold(field, "user"):
		return invalid(field, "the field %q is unknown; %s", field, actAsHint)
	case strings.Contains(field, "_"):
		return invalid(field, "the field %q is unknown; the API's fields are in camelCase", field)
	}
	return invalid(field, "the field %q is unknown, or cannot be set; /openapi.json lists those that can", field)
}

func expectation(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[wire.Duration]():
		return `a duration in a string, such as "90s", "12h" or "30d"`
	case t == reflect.TypeFor[wire.Size]():
		return `a size from 1KB up, such as "500MB" or "2GB"`
	case t == reflect.TypeFor[wire.Moment]():
		return `a time or a duration in a string, such as "2026-03-02T08:15:00Z", "2026-03-02" or "2d"`
	case t == reflect.TypeFor[wire.Rule]():
		return `a string, or an object with match, all or version; a string looks like "sponsored" or "feed=NAME:title:sponsored"`
	case t.Kind() == reflect.Slice:
		return "a list"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Int:
		return "a whole number"
	case t.Kind() == reflect.String:
		return "a string"
	}
	return "an object"
}

func (c *call) query(name string) string { return c.URL.Query().Get(name) }

func (c *call) flag(name string) bool {
	on, _ := strconv.ParseBool(c.query(name))
	return on
}

func (c *call) page() wire.Page {
	limit, _ := strconv.Atoi(c.query("limit"))
	return wire.Page{After: c.query("after"), Limit: limit}
}

func (c *call) explainQuery() wire.ExplainQuery {
	return wire.ExplainQuery{Search: c.query("search"), AllWebhooks: c.flag("allWebhooks"), Page: c.page()}
}

func (c *call) feed() string    { return c.PathValue("feed") }
func (c *call) webhook() string { return c.PathValue("webhook") }

func (c *call) ifMatch() string { return strings.Join(c.Header.Values(ifMatch.name), ",") }
