// Package advice puts errors and warnings into the words of the place where they are read.
//
// A message is written once, for the API, and may be stored and logged so. Where it
// names a field, a flag or a command, the table here has the words of the others.
package advice

import (
	"strings"
	"sync"
)

// ForCommand returns a message as the command line gives it.
func ForCommand(message string) string { return forCommand().Replace(message) }

// ForConsole returns a message as the console gives it, which is with no command, flag or field of the API.
func ForConsole(message string) string { return forConsole().Replace(message) }

var (
	forCommand = replacer(func(p phrase) string { return p.command })
	forConsole = replacer(func(p phrase) string { return p.console })
)

func replacer(words func(phrase) string) func() *strings.Replacer {
	return sync.OnceValue(func() *strings.Replacer {
		var pairs []string
		for _, p := range phrases {
			if words(p) != "" {
				pairs = append(pairs, p.written, words(p))
			}
		}
		return strings.NewReplacer(pairs...)
	})
}
