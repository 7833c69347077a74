package config

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

// A draft is a file that is planned, and not applied. It travels to the daemon with
// its variables and secret files, since whoever wrote it must not read the daemon's.

// surroundings are what a decoder reads besides its input.
type surroundings struct {
	readConfig func(path string) (string, error)
	readSecret func(written, path string) (string, error)
	lookupEnv  func(name string) (string, bool)
	isDraft    bool // no other file may be read
}

var thisMachine = surroundings{
	readConfig: readText,
	readSecret: func(_, path string) (string, error) { return readText(path) },
	lookupEnv:  os.LookupEnv,
}

// keyVariable is the one secret that a plan without secrets needs. A stranger's file could have it printed as a name.
const keyVariable = "FEEDLATCH_API_KEY"

// recordedIn returns this machine, and notes in draft what is read of it.
func recordedIn(draft *wire.Draft, emptyIsUnset bool) surroundings {
	return surroundings{
		readConfig: func(path string) (_ string, err error) {
			draft.File, err = readText(path)
			return draft.File, err
		},
		readSecret: func(written, path string) (string, error) {
			secret, err := readText(path)
			if err == nil {
				draft.SecretFiles[written] = secret
			}
			return secret, err
		},
		lookupEnv: func(name string) (string, bool) {
			if name == keyVariable && emptyIsUnset {
				return "", false
			}
			value, isSet := os.LookupEnv(name)
			if value != "" || !emptyIsUnset { // One that is unset has a default, which stands for an empty one too.
				draft.Variables[name] = value
			}
			return value, isSet
		},
	}
}

// Draft checks the file as Load does, or LoadWithoutSecrets, and returns it for [ReadDraft].
func (s Source) Draft(withoutSecrets bool) (wire.Draft, error) {
	s.withoutSecrets = withoutSecrets
	s.draft = &wire.Draft{Variables: map[string]string{}, SecretFiles: map[string]string{}}
	_, err := s.Load()
	return *s.draft, err
}

// ReadDraft reads a draft as if it were the file at path. Its variables and secret files are
// only those that it brings, and any other is a [model.Unknown]. unknown has the keys of
// those. The error is an [*Error].
func ReadDraft(draft wire.Draft, path string) (c *Config, unknown []string, _ error) {
	d := newDecoder(path)
	d.surroundings = surroundings{
		isDraft:    true,
		readConfig: func(string) (string, error) { return decodeText(strings.NewReader(draft.File)) },
		readSecret: func(written, _ string) (string, error) {
			if secret, found := draft.SecretFiles[written]; found {
				return secret, nil
			}
			return "", fs.ErrNotExist
		},
		lookupEnv: func(name string) (string, bool) {
			value, found := draft.Variables[name]
			return value, found
		},
	}
	c, problems := d.read(".")
	for _, p := range problems {
		if p.unreachable {
			unknown = append(unknown, p.Key)
		}
	}
	problems = slices.DeleteFunc(problems, func(p Problem) bool { return p.unreachable || p.Key == databaseVariable })
	if len(problems) > 0 {
		return nil, nil, &Error{Problems: problems, Path: "the file"}
	}
	return c, slices.Compact(unknown), nil
}

var (
	objectKey = regexp.MustCompile(`^(feeds|webhooks)\[`)
	pathKey   = regexp.MustCompile(`^(feeds|webhooks)\[\d+\]\.(secret_file|tls\.\w+_file)$`)
)

// unknown returns what stands for a variable that a draft lacks, or for its secret file.
func (d *decoder) unknown(key, variable string) string {
	if objectKey.MatchString(key) && !secretKey.MatchString(key) && !pathKey.MatchString(key) {
		d.fail(key, "the variable %s is not set, and the plan depends on it; only secrets and URLs can be done without", variable)
		return ""
	}
	d.failUnreachable(key, "it is not known here")
	object, _, _ := strings.Cut(key, ".")
	d.hasUnknown[object] = true
	d.noteVariable(key, variable)
	return model.Unknown(variable)
}
