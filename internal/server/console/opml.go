package console

import (
	"bytes"
	"io"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// listedOutlines is how many the report shows of each kind.
const listedOutlines = 100

// An importReport has a section for each thing that can become of an outline.
type importReport struct {
	wire.ImportResult
	Sections []importSection
}

type importSection struct {
	Title string
	Total int
	Lines []wire.ImportProblem // the first; the message of one that is fine says what became of it
}

func newImportReport(result wire.ImportResult) importReport {
	var added, skipped []wire.ImportProblem
	for _, o := range result.Outlines {
		if o.Skipped == "" {
			added = append(added, wire.ImportProblem{Line: o.Line, Title: o.Title, Message: "added as " + o.Feed})
		} else {
			skipped = append(skipped, wire.ImportProblem{Line: o.Line, Title: o.Title, Message: string(o.Skipped) + " (" + o.Feed + ")"})
		}
	}
	section := func(title string, lines []wire.ImportProblem) importSection {
		return importSection{title, len(lines), first(lines, listedOutlines)}
	}
	return importReport{result, []importSection{section("Not imported", result.Problems), section("Skipped", skipped), section("Added", added)}}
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
	result, err := r.admin.Import(r.Context(), r.caller, data, admin.ImportOptions{
		Tags: r.form.list("tags", ","), AllowPrivate: r.form.on("allowPrivate"), AnnounceSince: r.form.Get("announceSince"),
	})
	if err != nil {
		return r.showForm("import", nil, err)
	}
	r.audit.Done(result)
	return r.show("import", newImportReport(result))
}

func (r *request) exportFeeds() error {
	var file bytes.Buffer
	if err := r.admin.Export(r.caller, &file, false); err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "text/x-opml; charset=utf-8")
	r.w.Header().Set("Content-Disposition", `attachment; filename="feedlatch.opml"`)
	_, _ = file.WriteTo(r.w) // It fails only if the browser has gone.
	return nil
}
