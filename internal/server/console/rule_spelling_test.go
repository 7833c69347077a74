package console

import (
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func TestRulesAreSpeltAsInTheCLI(t *testing.T) {
	f := form{Values: map[string][]string{
		"exclude":       {"Title:Sponsored", "title:ad", "text: a memoir"},
		"exclude.field": {"", "", "title"},
		"exclude.tag":   {"", "news", ""},
	}}
	want := []wire.Rule{{Match: "Sponsored", Field: "title"}, {Match: "ad", Field: "title", Tag: "news"}, {Match: "text: a memoir", Field: "title"}}
	if diff := cmp.Diff(want, f.rules("exclude")); diff != "" {
		t.Error(diff)
	}

	_, v := signedInAdmin(t)
	const literal = `{"match":"author: unknown"}`
	refused := v.post("/webhooks/new", "url", "https://example.org/", "events", "item.created", "exclude", literal, "exclude", "feed=:ad")
	v.expect(refused, http.StatusBadRequest, "name after feed= is missing", literal)
	if shown := refused.find(`value="([^"]*)"[^>]*aria-invalid`); shown != "feed=:ad" {
		t.Errorf("the row at fault is %q", shown)
	}
}

func TestLiteralWordsSurviveAnEdit(t *testing.T) {
	want := []wire.Rule{{Match: "author: unknown"}, {Match: "tag=a:b", Field: "title"}}
	f := form{Values: webhookValues(wire.Webhook{WebhookInput: wire.WebhookInput{Exclude: want}})}
	if diff := cmp.Diff(want, f.rules("exclude")); diff != "" {
		t.Error(diff)
	}
}
