package notifier

import (
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestCheckRules(t *testing.T) {
	type W = model.Webhook
	for _, c := range []struct {
		w              W
		field, message string
	}{
		{W{Include: []model.Rule{{Match: "go"}, {Match: "/(?=x)/"}}}, "include[1]", "RE2"},
		{W{Include: []model.Rule{{Match: "/" + strings.Repeat("x{1000}", 100) + "/"}}}, "include[0]", "repeats too much"},
		{W{Exclude: []model.Rule{{Match: " "}}}, "exclude[0]", "empty"},
		{W{Exclude: []model.Rule{{Match: "//"}}}, "exclude[0]", "empty"},
		{W{Exclude: []model.Rule{{Match: "x", Field: "body"}}}, "exclude[0]", `unknown field "body"; use one of title, text`},
		{W{Exclude: []model.Rule{{Match: strings.Repeat("x", 1001)}}}, "exclude[0]", "longer than 1000"},
		{W{Include: make([]model.Rule, 1001)}, "include", "limit is 1000"},
	} {
		got := Check(c.w)
		if len(got) != 1 || got[0].Field != c.field || !strings.Contains(got[0].Message, c.message) {
			t.Errorf("got %v, want %s: %s", got, c.field, c.message)
		}
	}
}
