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

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 64 << 20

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

// readText returns a file as UTF-8 with LF line ends. The parser miscounts lines at CRLF.
func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxFileSize+1))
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

// parse returns the one document of a file, which is nil if it is empty.
func parse(source string) (body ast.Node, problem *Problem) {
	if before, _, bad := strings.Cut(strings.ReplaceAll(source, "\x00", "\ufffd"), "\ufffd"); bad {
		return nil, &Problem{Line: 1 + strings.Count(before, "\n"), Message: "this line is not UTF-8; save the file as UTF-8"}
	}
	file, err := parser.ParseBytes([]byte(source), 0)
	if err != nil {
		return nil, syntaxProblem(source, err)
	}
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return nil, &Problem{Line: lineOf(doc.Body), Message: "a second document begins here; remove the --- above it"}
		}
		body = doc.Body
	}
	return body, nil
}

// syntaxProblem leaves out the library's excerpt of the file, which may hold a secret.
func syntaxProblem(source string, err error) *Problem {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		return &Problem{Message: "not valid YAML"}
	}
	line, lines := syntax.GetToken().Position.Line, strings.Split(source, "\n")
	remedy := "check the indentation, and put quotes around a value that holds : # { or ["
	if _, ok := errors.AsType[*yaml.DuplicateKeyError](err); ok || strings.Contains(syntax.GetMessage(), "already defined") {
		remedy = "keep one of the two"
	}
	for _, h := range hints {
		if line >= 1 && line <= len(lines) && h.line.MatchString(lines[line-1]) {
			remedy = h.hint
			break
		}
	}
	return &Problem{Line: line, Message: "not valid YAML (" + syntax.GetMessage() + "); " + remedy}
}

func lineOf(n ast.Node) int { return n.GetToken().Position.Line }
