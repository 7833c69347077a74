package simulation

import (
	"fmt"
	"os"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// Each of the file's feeds and webhooks has a token from the environment, which must never be stored.
const tokenVariable, token = "SIMULATION_TOKEN", "t0ken-of-the-simulation"

// writeConfig writes the file that the model describes, and then extra.
func (s *sim) writeConfig(extra string) { s.write(s.source().File, s.objectsYAML()+extra) }

func (s *sim) write(path, objects string) {
	s.must(os.WriteFile(path, []byte(s.fileWith(objects)), 0o600))
}

func (s *sim) fileWith(objects string) string {
	text := fmt.Sprintf("%s\npolling: {per_host: %d}\ndelivery: {retention: %v}\n", objects, s.perHost, s.retention)
	text += "listen: 127.0.0.1:8686\npublic_url: " + publicURL + "\n"
	text += mailSettings
	return text + s.storage.settings()
}

// objectsYAML returns the file's feeds and webhooks, and sets the variables that they use.
// The environment is the process's, so Setenv refuses to play seeds in parallel.
func (s *sim) objectsYAML() string {
	s.t.Setenv(tokenVariable, token)
	var feeds, webhooks []string
	for _, f := range s.feeds {
		if !f.isInFile() {
			continue
		}
		feeds = append(feeds, f.yaml())
		if b := f.address.blog; f.usesVariable {
			s.t.Setenv(b.variable, b.name)
		}
	}
	for _, w := range s.webhooks {
		if w.isInFile() {
			webhooks = append(webhooks, w.yaml())
		}
	}
	return fmt.Sprintf("feeds: [%s]\nwebhooks: [%s]\n", strings.Join(feeds, ", "), strings.Join(webhooks, ", "))
}

// isInFile reports whether the file lists o now.
func (o *standing) isInFile() bool { return o.inFile && !o.retired }

func (o *standing) nameKey() string {
	if o.given == "" {
		return ""
	}
	return "name: " + o.given + ", "
}

func (f *feed) yaml() string {
	url, b := f.address.url(), f.address.blog
	if f.usesVariable {
		url = strings.Replace(url, b.name, "${"+b.variable+"}", 1)
	}
	if f.hasKey {
		url += "?key=${" + tokenVariable + "}"
	}
	return fmt.Sprintf("{%surl: %q, schedule: %v, tags: %v, announce_since: %v, headers: {User-Agent: '${%s}'}, tls: {legacy: true}}",
		f.nameKey(), url, f.schedule, tagsIf(f.tagged), wire.Moment(f.added.since), tokenVariable)
}

func (w *webhook) yaml() string {
	keys := fmt.Sprintf("%surl: %q, secret: %s, headers: {X-Origin: '${%s}'}, tls: {legacy: true}, events: %s, %s",
		w.nameKey(), w.endpoint.url(), w.secret, tokenVariable, asJSON(w.input().Events), w.timing.yaml())
	if w.Tagged {
		keys += ", tags: [" + tag + "]"
	}
	if w.Critical {
		keys += ", include: [critical]"
	}
	if w.Fallback {
		keys += ", fallback: true"
	}
	if w.NoAds {
		keys += `, exclude: [{all: [revision, "title:sponsored"]}]` // Every title has the first.
	}
	return "{" + keys + "}"
}

// unsetBlogVariables is for the time between two processes. The next writeConfig sets those that are still used.
func (s *sim) unsetBlogVariables() {
	for _, b := range s.blogs {
		s.must(os.Unsetenv(b.variable))
	}
}

// snapshot returns a function that undoes an edit of the file in the model. No time may pass before that is called.
func (s *sim) snapshot() (undo func()) {
	perHost, feeds, webhooks := s.perHost, copies(s.feeds), copies(s.webhooks)
	return func() {
		s.locked(func() {
			s.perHost, s.feeds, s.webhooks = perHost, restore(s.feeds, feeds), restore(s.webhooks, webhooks)
		})
	}
}

func copies[T any](objects []*T) (values []T) {
	for _, object := range objects {
		values = append(values, *object)
	}
	return values
}

// restore also drops the objects that were added since.
func restore[T any](objects []*T, values []T) []*T {
	for i, value := range values {
		*objects[i] = value
	}
	return objects[:len(values)]
}
