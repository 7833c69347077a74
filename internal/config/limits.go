package config

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"
)

// These bound the time and memory that any file can take.
const (
	maxFileSize = 64 << 20
	maxValues   = 1_000_000
	maxDepth    = 32 // of indentation, and again of brackets
	maxProblems = 1000

	tooDeep    = "this is nested more than 32 deep, which no setting needs; check the brackets and the indentation"
	tooMany    = "the file has more than 1,000,000 values; add so many feeds with `feedlatch feeds import`"
	tooAliased = "with its aliases written out, the file has more than 1,000,000 values or 64 MB; use fewer or smaller ones"
	tooFaulty  = "the check stopped after 1,000 problems; mend these, and check again"
)

func checkDepth(depth int, _ *yaml.DepthContext) error {
	if depth > maxDepth {
		return errors.New(tooDeep)
	}
	return nil
}

// countValues counts the marks that can begin a value, even those in quotes and
// comments. The library builds the whole tree before anything else could count it.
func countValues(source string) (n int) {
	for i := range len(source) {
		switch source[i] {
		case ',', '[', '{':
			n++
		case '-', ':', '?':
			// Within a word or a URL these begin no value. \xc2 and \xe2 are the first bytes of Unicode's line ends.
			spaceAfter := i+1 == len(source) || strings.IndexByte(" \t\r\n\xc2\xe2", source[i+1]) >= 0
			afterJSONKey := i > 0 && strings.IndexByte(`"']} `, source[i-1]) >= 0 && source[i] == ':'
			if spaceAfter || afterJSONKey {
				n++
			}
		}
	}
	return n
}

// spend counts values and bytes as they are read, which through aliases can be
// many times over. It reports whether to go on.
func (d *decoder) spend(values, bytes int) bool {
	d.values += values
	d.bytes += bytes
	if d.values > maxValues || d.bytes > maxFileSize {
		d.fail("", tooAliased)
	}
	return !d.faulty[""]
}
