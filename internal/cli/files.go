package cli

import (
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/feedlatch/feedlatch/internal/wire"
)

// readFile reads at most limit bytes from a file, or from standard input for "-".
func (a *app) readFile(path string, limit int64) ([]byte, error) {
	in := a.stdin
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, usageError{err}
		}
		defer f.Close()
		in = f
	}
	data, err := io.ReadAll(io.LimitReader(in, limit+1))
	if err != nil {
		return nil, usageError{err}
	}
	if int64(len(data)) > limit {
		return nil, usagef("%s is larger than the limit of %d MB", path, limit>>20)
	}
	return data, nil
}

// readText returns a text file without what an editor adds: a byte order mark,
// carriage returns and the last line's end.
func (a *app) readText(path string) (string, error) {
	data, err := a.readFile(path, wire.MaxBody)
	if err != nil {
		return "", err
	}
	s, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	return strings.TrimSuffix(strings.ReplaceAll(s, "\r\n", "\n"), "\n"), err
}

// readPassword returns a file's one line, without the blank ones that follow it.
func (a *app) readPassword(path string) (string, error) {
	s, err := a.readText(path)
	end := strings.IndexAny(s, "\r\n")
	switch {
	case err != nil || end < 0:
		return s, err
	case strings.TrimSpace(s[end:]) != "":
		return "", errors.New("it has several lines; put the password alone on the first")
	}
	return s[:end], nil
}
