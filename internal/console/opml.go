package console

import (
	"bytes"
	"io"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

const listedProblems = 100

type importReport struct {
	wire.ImportResult
	Refused int // Problems holds only the first
}

func (r *request) importPage() error { return r.show("import", nil) }

// importFeeds needs no redirect, since importing twice adds nothing.
func (r *request) importFeeds() error {
	r.form.Set("file", "")
	file, _, err := r.FormFile("file")
	if err != nil {
		return r.showForm("import", nil, &wire.Error{Code: wire.CodeInvalid, Field: "file", Message: "choose an OPML file"})
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	result, err := r.admin.Import(r.Context(), r.caller, data, admin.ImportOptions{Tags: r.form.list("tags", ","), AllowPrivate: r.form.on("allowPrivate")})
	if err != nil {
		return r.showForm("import", nil, err)
	}
	report := importReport{result, len(result.Problems)}
	report.Problems = first(result.Problems, listedProblems)
	return r.show("import", report)
}

func (r *request) exportFeeds() error {
	var file bytes.Buffer
	if err := r.admin.Export(r.caller, &file); err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "text/x-opml; charset=utf-8")
	r.w.Header().Set("Content-Disposition", `attachment; filename="feedlatch.opml"`)
	_, _ = file.WriteTo(r.w) // Nobody is left to tell.
	return nil
}
