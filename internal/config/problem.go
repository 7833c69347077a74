package config

import (
	"strconv"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/text"
)

// A Problem is one thing that is wrong with the file. It never quotes a secret.
type Problem struct {
	Line    int    `json:"line"` // zero if it is about the whole file
	Key     string `json:"key"`  // such as "feeds[2].url"
	Message string `json:"message"`

	unreachable bool // the file is right, but a variable or secret file is missing here
}

// An Error is a configuration that cannot be used.
type Error struct {
	Path     string
	Problems []Problem
}

// Error returns a line for each problem, in the form that editors understand.
func (e *Error) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = p.in(e.Path)
	}
	return strings.Join(lines, "\n")
}

func (p Problem) in(path string) string {
	if p.Line > 0 {
		path += ":" + strconv.Itoa(p.Line)
	}
	var parts []string
	for _, part := range []string{path, p.Key, p.Message} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return text.Line(strings.Join(parts, ": "))
}
