package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// version12 matches the directive for YAML 1.2, which the library refuses though it reads such a file.
var version12 = regexp.MustCompile(`\A((?:\s|#.*\n)*%YAML +1\.)2`)

// keyless matches a line that has text, and no colon that ends a key.
var keyless = regexp.MustCompile(`^\s*[^\s#]([^:]|:\S)*$`)

// hints explain the lines on which YAML's own message is obscure.
var hints = []struct {
	line *regexp.Regexp
	hint string
}{
	{regexp.MustCompile(`(?i)schedule"?:\s*[*@]`), `put the schedule in quotes, as in schedule: "*/5 * * * *"`},
	{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`[\[{].*[^"']\$\{`), `inside [ ] or { }, put a ${VARIABLE} in quotes`},
	{regexp.MustCompile(`[\x{a0}\x{3000}]`), "this line has a non-breaking or wide space; type a plain one"},
}

// readText returns a file as UTF-8 with LF line ends.
func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	return decodeText(f)
}

func decodeText(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxFileSize+1))
	if len(data) > maxFileSize {
		return "", errors.New("it is larger than 64 MB")
	}
	return string(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))), err
}

func unreadable(err error) string {
	remedy := "check the path"
	if errors.Is(err, fs.ErrPermission) {
		remedy = "run this with sudo, or as the file's owner"
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Sprintf("cannot read the file: %v; %s", err, remedy)
}

// parse returns the one document of a file, which is nil if it is empty, and adds its anchors to named.
func parse(source string, named anchors) (body *yaml.Node, problem *Problem) {
	if at := strings.IndexFunc(source, isNoText); at >= 0 {
		return nil, &Problem{Line: 1 + strings.Count(source[:at], "\n"), Message: "this line is not UTF-8 text; save the file as UTF-8, without control characters"}
	}
	if countValues(source) > maxValues {
		return nil, &Problem{Message: tooMany}
	}
	if m := version12.FindStringSubmatch(source); m != nil {
		source = m[1] + "1" + source[len(m[0]):]
	}
	if strings.IndexAny(source, "{[") == 0 {
		// Without this the library would buffer every token of a JSON file, in case the whole of it is a key.
		source = "--- " + source
	}
	loader, err := yaml.NewLoader(strings.NewReader(source), yaml.WithPlugin(named, loaderlimits.New(loaderlimits.DepthFunc(checkDepth))))
	for err == nil {
		var doc yaml.Node
		if err = loader.Load(&doc); err != nil || isNull(doc.Content[0]) {
			continue
		}
		if body != nil {
			return nil, &Problem{Line: doc.Content[0].Line, Message: "a second document begins here; remove the --- above it"}
		}
		body = doc.Content[0]
	}
	if !errors.Is(err, io.EOF) {
		return nil, syntaxProblem(source, err)
	}
	return body, nil
}

// isNoText reports whether r stands for bytes that were not UTF-8, or is one that YAML forbids.
func isNoText(r rune) bool {
	return r == '\ufffd' || r < ' ' && r != '\t' && r != '\n' && r != '\r'
}

func isNull(n *yaml.Node) bool { return n.Tag == "!!null" }

func syntaxProblem(source string, err error) *Problem {
	syntax, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &Problem{Message: "not valid YAML"}
	}
	if syntax.Message == tooDeep || syntax.Stage == yaml.ComposerStage {
		return &Problem{Line: syntax.Mark.Line, Message: syntax.Message} // our own words
	}
	line := lineAtFault(source, syntax)
	remedy := "check the indentation, and put quotes around a value that holds : # { or [, or starts with * ! or @"
	for _, h := range hints {
		if h.line.MatchString(lineAt(source, line)) {
			remedy = h.hint
			break
		}
	}
	return &Problem{Line: line, Message: "not valid YAML (" + syntax.Message + "); " + remedy}
}

// lineAtFault allows for the mistakes that the library notices only further down.
func lineAtFault(source string, syntax *yaml.LoadError) int {
	line := syntax.Mark.Line
	unfinished := strings.HasSuffix(syntax.ContextMsg, "simple key") || syntax.Mark.Index >= utf8.RuneCountInString(source)
	if unfinished && syntax.ContextMark.Line > 0 {
		return syntax.ContextMark.Line
	}
	// A line that lacks its colon, or the space after it, runs on into the next key.
	oneKey := strings.Count(lineAt(source, line), ": ") <= 1
	if strings.HasPrefix(syntax.Message, "mapping values") && oneKey && keyless.MatchString(lineAt(source, line-1)) {
		return line - 1
	}
	return line
}

// lineAt returns a line by its number, or "" past the end.
func lineAt(source string, number int) string {
	for line := range strings.Lines(source) {
		if number--; number == 0 {
			return line
		}
	}
	return ""
}

// anchors collects a file's anchors for the library, and leaves aliases to the
// decoder. So an anchor may come after its alias, and the library's error for an
// unknown one cannot quote a password that starts with *.
type anchors map[string]*yaml.Node

func (a anchors) NewAliasDataContext(yaml.AliasDataServices) (yaml.AliasDataContext, error) {
	return a, nil
}

func (a anchors) DefineAnchor(name string, n *yaml.Node) error {
	if a[name] != nil {
		return errors.New("the anchor &" + name + " is used twice; rename one")
	}
	a[name] = n
	return nil
}

func (anchors) ResolveAlias(string) (*yaml.Node, bool, error) {
	return &yaml.Node{Kind: yaml.ScalarNode}, true, nil
}

func (anchors) BeginDocument() error { return nil }
func (anchors) EndDocument() error   { return nil }

var (
	// idAsComment matches a line whose unquoted value has a word that starts with #.
	idAsComment = regexp.MustCompile(`^\s*\w+:\s+([^\s"'#][^#]*\s)?#[\pL_-]`)

	// plainItem matches a list's item that is an unquoted word, and no mapping.
	plainItem = regexp.MustCompile(`^ *- +[\pL\pN/$]([^:]|:\S)*$`)
)

// checkMisread refuses slips that are valid YAML with another meaning. In
// "item: div #news" the id is a comment, which would leave a wider selector. An
// item that is indented too far joins the one above, and neither rule would match.
func (d *decoder) checkMisread(source string) {
	cutShort, joined := map[int]bool{}, map[int]bool{} // by line
	number, above := 0, ""
	for line := range strings.Lines(source) {
		number++
		if strings.Contains(line, "#") && idAsComment.MatchString(line) {
			cutShort[number] = true
		}
		isItem := strings.HasPrefix(strings.TrimLeft(line, " "), "- ")
		if isItem && strings.Index(line, "-") > strings.Index(above, "-") && plainItem.MatchString(above) {
			joined[number-1] = true
		}
		above = line
	}
	for key, line := range d.lines {
		switch {
		case cutShort[line] && (strings.HasSuffix(parent(key), "].select") || strings.HasSuffix(parent(key), "].article")):
			d.fail(key, "YAML takes # as the start of a comment; put the selector in quotes, or a space after a comment's #")
		case joined[line] && strings.HasSuffix(key, "]"):
			d.fail(key, "YAML takes the next line as part of this item; put both dashes in the same column")
		}
	}
}
