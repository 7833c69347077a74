package format

import (
	"regexp"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/notifier/internal/format/formattest"
	"github.com/feedlatch/feedlatch/store/model"
)

func shownText(t *testing.T, name, text string, e model.Event) string {
	t.Helper()
	w := formattest.Webhook(name)
	w.Text = text
	if problems := Check(w); problems != nil {
		t.Fatalf("%s: %v", name, problems)
	}
	shown, err := formattest.Shown(name, received(mustRequest(t, w, e)))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return strings.TrimSpace(shown)
}

func TestTextKeepsTheOwnersMarkupAndLinks(t *testing.T) {
	e := formattest.Event()
	e.Entry.URL = "https://example.org/a_b?c=1&d"
	for _, c := range []struct{ format, text, want string }{
		{"slack", "<!here> *<{{.URL}}|{{.Title}}>*", "<!here> *<https://example.org/a_b?c=1&amp;d|Tide tables for April>*"},
		{"discord", "**{{.Title}}**\n{{.URL}}", "**Tide tables for April**\nhttps://example.org/a_b?c=1&d"},
		{"mattermost", "[Find](https://s.example/?q={{urlquery .Title}})", "[Find](https://s.example/?q=Tide+tables+for+April)"},
		{"telegram", `<a href="{{.URL}}">{{.Feed.Name}}</a>`, `<a href="https://example.org/a_b?c=1&amp;d">harbour</a>`},
		{"ntfy", `{{date "2 Jan" .PublishedAt}}: {{truncate 5 .Title}}`, "2 Mar: Tide…"},
	} {
		if got := shownText(t, c.format, c.text, e); got != c.want {
			t.Errorf("%s: got %q, want %q", c.format, got, c.want)
		}
	}
}

func TestFeedsTextStaysTextInTheOwnersWords(t *testing.T) {
	hostile := formattest.EventSaying(formattest.HostileText, "https://example.org/@all/<!here>")
	escaped := regexp.MustCompile(`\\[[:punct:]]`)
	for name, live := range map[string]string{
		"slack":      "[<>*~`]|@\\w",
		"discord":    "[*~`|<\\[]|@\\w",
		"teams":      `[*~\[]|<at>|\{\{`,
		"googlechat": "[<>*~`]",
		"mattermost": "[*~`|<#$\\[]|@\\w",
		"telegram":   `[<>"]|@\w`,
		"matrix":     `@\w`,
	} {
		shown := shownText(t, name, `{{.Title}} {{print .Feed.Title .Author}} {{range .Items}}{{.Summary}}{{end}} {{.URL}}`, hostile)
		if name == "discord" || name == "mattermost" {
			shown = escaped.ReplaceAllString(shown, "")
		}
		if found := regexp.MustCompile(live).FindString(shown); found != "" || !strings.Contains(shown, "everyone") {
			t.Errorf("%s: %q is live in %q", name, found, shown)
		}
	}
}

func TestFeedsTextCannotCompleteAMention(t *testing.T) {
	for _, c := range []struct{ format, text, title, ping string }{
		{"mattermost", "by @{{.Title}}", "channel", "@channel"},
		{"slack", "<{{.Title}}>", "!channel", "<!channel>"},
		{"googlechat", "<{{.Title}}>", "users/all", "<users/all>"},
	} {
		if got := shownText(t, c.format, c.text, formattest.EventSaying(c.title, "")); strings.Contains(got, c.ping) {
			t.Errorf("%s: %q", c.format, got)
		}
	}
}

func TestLongValuesAreCutInsideTheOwnersMarkup(t *testing.T) {
	long := formattest.EventSaying(strings.Repeat(formattest.LongUnit, 100_000), "https://example.org/77")
	for name := range formattest.Services {
		got := shownText(t, name, "Start {{.Title}} {{.Summary}} {{.URL}} end", long)
		if !strings.HasPrefix(got, "Start é") || !strings.HasSuffix(got, "… https://example.org/77 end") {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestTextThatFailsForOneEntryGivesTheUsualMessage(t *testing.T) {
	for _, text := range []string{
		`{{if eq .Title "Tide tables for April"}}{{range 1000000000}}{{end}}{{end}}x`,
		`{{if eq .Title "Tide tables for April"}}{{index .Categories 3}}{{end}}x`,
		`{{if eq .Title "Tide tables for April"}}<b>{{end}}x`,
		`{{join ", " .Categories}}`,
	} {
		if got := shownText(t, "telegram", text, formattest.Event()); !strings.HasPrefix(got, "Tide tables for April\n\nNow online.") {
			t.Errorf("%s: %q", text, got)
		}
	}
}

func TestMentions(t *testing.T) {
	for name, c := range mentionable {
		for _, text := range []string{"", "{{.Title}}"} {
			for _, digest := range []bool{false, true} {
				w := formattest.Webhook(name)
				w.Text, w.Mentions = text, []model.Mention{{Rule: model.Rule{Match: "tide"}, Who: c.who}}
				m := Message{Events: []model.Event{formattest.Event()}, Digest: digest}
				quiet := string(mustRender(t, w, m).Body)
				m.Mentions = []string{c.who, c.who}
				loud := string(mustRender(t, w, m).Body)
				if strings.Contains(quiet, c.ping) || !strings.Contains(loud, c.ping) || strings.Contains(loud, c.ping+c.ping) || Check(w) != nil {
					t.Errorf("%s: %s\n%s\n%v", name, quiet, loud, Check(w))
				}
			}
		}
	}
}

func TestDiscordLetsOnlyTheOwnerPing(t *testing.T) {
	w := formattest.Webhook("discord")
	w.Text = "@here <@&11111> {{.Title}}"
	m := Message{Events: []model.Event{formattest.EventSaying("<@&33333> <@44444>", "")}, Mentions: []string{"@22222"}}
	if body := string(mustRender(t, w, m).Body); !strings.Contains(body, `{"parse":["everyone"],"roles":["11111"],"users":["22222"]}`) {
		t.Error(body)
	}
}

func TestOwnWordsPingAndAFeedsValuesDoNot(t *testing.T) {
	const nobody = `"m.mentions":{}`
	for _, c := range []struct{ format, text, title, want string }{
		{"matrix", "@room {{.Title}}", "Tides", `"m.mentions":{"room":true}`},
		{"matrix", "<b>{{.Title}}</b>, @ada:example.org.", "Tides", `"m.mentions":{"user_ids":["@ada:example.org"]}`},
		{"matrix", `<a href="https://matrix.to/#/@ada:example.org">Ada</a>`, "Tides", `"user_ids":["@ada:example.org"]`},
		{"matrix", `{{if eq .Title "Storm"}}@room {{end}}{{.Title}}`, "Storm", `"room":true`},
		{"matrix", `{{if eq .Title "Storm"}}@room {{end}}{{.Title}}`, "@room", nobody},
		{"matrix", "{{.Title}}", "@room @ada:example.org &#64;room", nobody},
		{"matrix", "@{{.Title}} @ro{{slice .Title 2}}", "room", nobody},
		{"matrix", "@ada:{{.Title}}", "example.org", nobody},
		{"matrix", "https://example.org/@room ask@room.example @roommate", "Tides", nobody},
		{"discord", "<@!44444> {{.Title}}", "<@!55555>", `"users":["44444"]}`},
		{"teams", "<at>ada@example.org</at> <at>{{.Title}}</at>", "bob@example.org",
			`"entities":[{"type":"mention","text":"<at>ada@example.org</at>","mentioned":{"id":"ada@example.org","name":"ada@example.org"}}]`},
		{"mastodon", "@ada@example.org #tides {{.Title}}", "@bob #ads", "@ada@example.org #tides @\u200bbob #\u200bads"},
	} {
		w := formattest.Webhook(c.format)
		w.Text = c.text
		if body := string(mustRequest(t, w, formattest.EventSaying(c.title, "")).Body); !strings.Contains(body, c.want) {
			t.Errorf("%s with %q: %s", c.text, c.title, body)
		}
	}
}
