package api

import (
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func TestMembersAreSpeltAsRules(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "blog", "")
	r.addWebhook(r.keyed, "ci", "")
	w := ask[wire.Webhook](r.keyed, "PATCH /v1/webhooks/ci",
		`{"include":[{"all":["Title:tide","feed=blog:fog","{\"version\":\"minor\"}"]},"{\"all\":[\"text:gale\"]}"]}`)
	equal(t, w.Include, []wire.Rule{
		{All: []wire.Rule{{Match: "tide", Field: "title"}, {Match: "fog", Feed: "blog"}, {Version: "minor"}}},
		{All: []wire.Rule{{Match: "gale", Field: "text"}}},
	})
	equal(t, w.Warnings, []string{})

	r.announce(r.keyed, "blog", "Tide and fog 1.2.0", "Tide and fog 1.2.1", "Tide 1.3.0")
	equal(t, len(list[wire.Delivery](r.keyed, "/v1/deliveries")), 1)

	w = ask[wire.Webhook](r.keyed, "PATCH /v1/webhooks/ci", `{"include":["version:minor",{"all":["tag=none:a","{version:minor}"]}]}`)
	equal(t, w.Include[0], wire.Rule{Match: "version:minor"})
	equal(t, len(w.Warnings), 3)
	contains(t, strings.Join(w.Warnings, ""), "An all that asks for it matches nothing.")
}

func TestABadMemberIsNamed(t *testing.T) {
	r := setup(t)
	r.addWebhook(r.keyed, "ci", "")
	for rule, field := range map[string]string{
		`{"all":[]}`:                  "exclude[0].all",
		`{"all":["a","feed=none:b"]}`: "exclude[0].all[1].feed",
		`{"all":[{"version":"new"}]}`: "exclude[0].all[0].version",
		`{"all":"a"}`:                 "exclude.all",
		`{"all":[null]}`:              "exclude",
		`{"version":2}`:               "exclude.version",
		`{"all":[{"mtach":"a"}]}`:     "mtach",
		strings.Repeat(`{"all":[`, 4000) + `"a"` + strings.Repeat(`]}`, 4000): "exclude[0].all[0].all",
	} {
		equal(t, r.keyed.refused(wire.CodeInvalid, "PATCH /v1/webhooks/ci", `{"exclude":[%s]}`, rule).Field, field)
	}
}
