package redact

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"testing"
)

func TestOrigin(t *testing.T) {
	for raw, want := range map[string]string{
		"https://example.org":                     "https://example.org",
		"https://example.org/":                    "https://example.org",
		"https://example.org:8443/hooks/s3cret":   "https://example.org:8443/***",
		"https://example.org?s3cret":              "https://example.org/***",
		"https://example.org/#s3cret":             "https://example.org",
		"https://user:s3cret@example.org/":        "https://example.org",
		"http://[::1]:80/s3cret":                  "http://[::1]:80/***",
		"example.org/s3cret":                      "***",
		"user:s3cret@example.org":                 "***",
		"https://example.org/%zz/s3cret":          "***",
		"https://example.org/s3cret\nforged line": "***",
		"": "***",
	} {
		if got := Origin(raw); got != want {
			t.Errorf("Origin(%q) = %q, want %q", raw, got, want)
		}
	}
}

func TestURL(t *testing.T) {
	for raw, want := range map[string]string{
		"https://example.org/feed.xml":                    "https://example.org/feed.xml",
		"https://example.org/feed?page=2&flag":            "https://example.org/feed?page=2&flag",
		"https://example.org/feed?a=1&Access_Token=x&b=2": "https://example.org/feed?a=1&Access_Token=***&b=2",
		"https://example.org/feed?key=a=b&key=c&sig=d":    "https://example.org/feed?key=***&key=***&sig=***",
		"https://user:s3cret@example.org/feed":            "https://***@example.org/feed",
		"https://s3cret@example.org/?to=https://b.org":    "https://***@example.org/?to=https://b.org",
		"https://example.org/%zz?token=s3cret":            "***",
	} {
		if got := URL(raw); got != want {
			t.Errorf("URL(%q) = %q, want %q", raw, got, want)
		}
	}
}

func TestError(t *testing.T) {
	once := &url.Error{Op: "Post", URL: "https://example.org/s3cret", Err: io.EOF}
	twice := &url.Error{Op: "Get", URL: "https://example.org/s3cret", Err: once}
	for _, err := range []error{io.EOF, once, twice, fmt.Errorf("sending: %w", once)} {
		if got := Error(err); !errors.Is(got, io.EOF) || got.Error() != "EOF" {
			t.Errorf("Error(%q) = %q, want EOF", err, got)
		}
	}
	if err := Error(nil); err != nil {
		t.Errorf("Error(nil) = %v", err)
	}
}

func TestOrdinaryParametersAreShown(t *testing.T) {
	for _, name := range []string{"author", "Authors", "author_id", "keywords", "search_keyword", "hashtag", "countryCode", "sort_key", "assignee", "design"} {
		raw := "https://example.org/?" + name + "=value"
		if got := URL(raw); got != raw {
			t.Errorf("URL(%q) = %q", raw, got)
		}
		if Strictly(raw) == raw {
			t.Errorf("Strictly(%q) has changed, and with it the names that are made from URLs", raw)
		}
	}
	for _, name := range []string{"auth", "Authorization", "authorisation", "author_token", "authorkey", "keyword_key", "passkey", "rsskey", "sign", "code", "X-Amz-Signature"} {
		if got := URL("https://example.org/?" + name + "=value"); got != "https://example.org/?"+name+"=***" {
			t.Errorf("%s is shown: %q", name, got)
		}
	}
}
