package console

import (
	"fmt"
	"net/http"
	"testing"
)

func TestFollowAPage(t *testing.T) {
	s := newSite(t)
	_, key := s.user("admin")
	v := s.signIn(key)
	page := s.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><article><h2>Tides</h2><b>Locks</b></article>`)
	}))
	submit := func(path string, inputs ...string) reply {
		return v.post(path, append([]string{"url", page, "name", "news", "allowPrivate", "true", "fullText", "true"}, inputs...)...)
	}
	v.expect(submit("/feeds/new"), http.StatusUnprocessableEntity, "no feed was found")
	v.expect(submit("/feeds/new", "select.item", "p >"), http.StatusBadRequest, `aria-describedby="select.item-help" aria-invalid="true"`)
	v.expect(submit("/feeds/new", "select.item", "article"), http.StatusOK, "html, 1 entry", "Tides")
	v.expect(submit("/feeds/new", "select.item", "article", "add", "true"), http.StatusOK, "item <code>article</code>", "Full text")

	v.expect(submit("/feeds/1/edit", "select.item", "b", "preview", "true"), http.StatusOK, "html, 1 entry", "Locks")
	v.expect(v.get("/feeds/1/edit"), http.StatusOK, `value="article"`, `value="true" checked`)
	v.expect(submit("/feeds/1/edit", "select.item", "b"), http.StatusOK, "item <code>b</code>")
}
