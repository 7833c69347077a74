package config

import (
	"fmt"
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

// parent returns "feeds[2]" for "feeds[2].url", and "feeds" for that.
func parent(key string) string { return key[:max(strings.LastIndexAny(key, ".["), 0)] }

func child(key, name string) string { return strings.TrimPrefix(key+"."+name, ".") }

func index(key string, i int) string { return key + "[" + strconv.Itoa(i) + "]" }

// problem places a message at the key's line or, if it is absent, its parent's.
func (d *decoder) problem(key, message string) Problem {
	at := key
	for at != "" && d.lines[at] == 0 {
		at = parent(at)
	}
	return Problem{Line: d.lines[at], Key: key, Message: message}
}

func (d *decoder) warn(key, message string) {
	d.warnings = append(d.warnings, d.problem(key, message).in(d.path))
}

// fail reports a problem, unless it only follows from one at or above its key.
func (d *decoder) fail(key, format string, args ...any) {
	for at := key; ; at = parent(at) {
		if d.faulty[at] {
			return
		}
		if at == "" {
			break
		}
	}
	d.faulty[key] = true
	d.problems = append(d.problems, d.problem(key, fmt.Sprintf(format, args...)))
	if len(d.problems) >= maxProblems {
		d.faulty[""] = true
		d.problems = append(d.problems, Problem{Message: tooFaulty})
	}
}

// failAt is fail for a key of a mapping that cannot be used. It quotes nothing
// after a colon, since to YAML all of {password:secret} is a key.
func (d *decoder) failAt(mapping, name string, line int, message string) {
	name, _, _ = strings.Cut(name, ":")
	key := child(mapping, text.Cut(name, 40))
	d.lines[key] = line
	d.fail(key, "%s", message)
}

// failUnreachable is fail for something that another environment may have.
func (d *decoder) failUnreachable(key, message string) {
	p := d.problem(key, message)
	p.unreachable, d.faulty[key], d.unset[key] = true, true, true
	d.problems = append(d.problems, p)
}
