package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	mention   = regexp.MustCompile("`(?:sudo )?feedlatch ([a-z][^`]*)`")
)

// manualPages returns the text of each Markdown page by its path.
func manualPages(t *testing.T) map[string]string {
	t.Helper()
	top, _ := filepath.Glob("../../*.md")
	docs, _ := filepath.Glob("../../docs/*.md")
	parts, _ := filepath.Glob("../../docs/*/*.md")
	if len(top) == 0 || len(docs) == 0 || len(parts) == 0 {
		t.Fatal("the manual is missing")
	}
	pages := map[string]string{}
	for _, path := range slices.Concat(top, docs, parts) {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(data)
	}
	return pages
}

func TestManualsCommandLinesParse(t *testing.T) {
	asTyped := strings.NewReplacer("\\\n", "", "go run . ", "feedlatch ")
	for path, page := range manualPages(t) {
		for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
			if script := asTyped.Replace(block[2]); block[1] == "sh" && commandLine.MatchString(script) {
				checkExamples(t, path, script)
			}
		}
		for _, m := range mention.FindAllStringSubmatch(page, -1) {
			if err := parseLine(m[1], false); err != nil {
				t.Errorf("%s: %s: %v", path, m[0], err)
			}
		}
	}
}
