package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

//go:embed static templates
var files embed.FS

// pages holds each file of templates/pages with the layout and the shared
// parts. They are parsed at first use, which spares every other command.
var pages = sync.OnceValue(func() map[string]*template.Template {
	css, js, icon := staticFile("console.css"), staticFile("console.js"), staticFile("icon.svg")
	version := fmt.Sprintf("%.6x", sha256.Sum256(append(css, js...)))
	iconURL := template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(icon))
	shared := template.Must(template.New("").Funcs(functions).Funcs(template.FuncMap{
		"version": func() string { return version },
		"icon":    func() template.URL { return iconURL },
	}).ParseFS(files, "templates/*.html"))

	all := map[string]*template.Template{}
	names, _ := fs.Glob(files, "templates/pages/*.html")
	for _, name := range names {
		all[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return all
})

func staticFile(name string) []byte {
	data, err := files.ReadFile("static/" + name)
	if err != nil {
		panic(err)
	}
	return data
}

// asset may be cached for ever, since pages ask for it by its contents' hash.
func asset(name string) handler {
	return func(r *request) error {
		r.w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
		http.ServeFileFS(r.w, r.Request, files, "static/"+name)
		return nil
	}
}

// A view is what a page's template is given.
type view struct {
	Data   any
	Form   form
	Banner banner
	Caller admin.Caller

	Root, Here string
	Place      string // see [request.place]
	Path       string // without its leading slash
	Section    string // the first part of the path

	originOr func(path string) string
}

// Origin returns the page that led here, or else path.
func (v view) Origin(path string) string { return v.originOr(path) }

func (r *request) show(page string, data any) error { return r.render(http.StatusOK, page, data) }

// showForm shows a page with what was typed into it, and err unless that is nil.
func (r *request) showForm(page string, data any, err error) error {
	if err == nil {
		return r.show(page, data)
	}
	r.audit.Failed(err)
	r.form.Err = r.describe(err)
	if wait := r.form.Err.RetryAfter; wait > 0 {
		r.w.Header().Set("Retry-After", strconv.Itoa(wait))
	}
	return r.render(r.form.Err.HTTPStatus(), page, data)
}

func (r *request) describe(err error) *wire.Error { return r.admin.Describe(r.caller, err) }

func (r *request) showError(err error) {
	if r.showForm("error", nil, err) != nil {
		http.Error(r.w, r.form.Err.Message, r.form.Err.HTTPStatus())
	}
}

// render writes nothing if it fails.
func (r *request) render(status int, page string, data any) error {
	v := view{Data: data, Form: r.form, Caller: r.caller, Root: r.root(), Here: r.here(), Place: r.place(), originOr: r.originOr}
	v.Path = strings.TrimPrefix(r.URL.EscapedPath(), "/")
	v.Section, _, _ = strings.Cut(v.Path, "/")
	v.Banner = r.banner(data)
	var body bytes.Buffer
	if err := pages()[page].ExecuteTemplate(&body, "layout", v); err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.w.WriteHeader(status)
	r.caller.Idle(body.Cap())
	_, _ = body.WriteTo(r.w) // It fails only if the browser has gone.
	return nil
}
