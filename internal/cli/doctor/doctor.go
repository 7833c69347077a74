// Package doctor examines an installation's files, and says what to do about
// whatever is wrong with them. It only reads.
package doctor

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/feedlatch/feedlatch/internal/config"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// A Finding is the result of one check.
type Finding struct {
	Subject Subject         `json:"subject"`
	Level   Level           `json:"level"`
	Message string          `json:"message"`
	Remedy  wire.NullString `json:"remedy"`
}

// A Level is how bad a finding is.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Fault   Level = "fault"
)

// A Subject is what a finding is about.
type Subject string

// The subjects.
const (
	Configuration Subject = "config"
	Permissions   Subject = "permissions"
	Space         Subject = "space"
	Database      Subject = "database"
	Daemon        Subject = "daemon"
)

// Pass returns a finding that all is well.
func (s Subject) Pass(message string) Finding { return Finding{s, OK, message, ""} }

// Warn returns a finding that deserves a look.
func (s Subject) Warn(message, remedy string) Finding {
	return Finding{s, Warning, message, wire.NullString(remedy)}
}

// Fail returns a finding that must be mended.
func (s Subject) Fail(message, remedy string) Finding {
	return Finding{s, Fault, message, wire.NullString(remedy)}
}

// Config examines the configuration, and whether the owner of dataDir can read it.
func Config(source config.Source, dataDir string) (findings []Finding) {
	c, skipped, err := source.LoadSettings()
	switch {
	case err != nil:
		return []Finding{Configuration.Fail(err.Error(), "Mend that, and try it with: feedlatch check")}
	case c.Path == "":
		return []Finding{Configuration.Pass("there is no file, which is fine")}
	case skipped != nil:
		findings = append(findings, Configuration.Warn(skipped.Error(),
			"That is fine if the service is given them, as by its EnvironmentFile or LoadCredential."))
	default:
		findings = append(findings, Configuration.Pass(c.Path+" is valid"))
	}
	if len(c.Warnings) > 0 {
		findings = append(findings, Configuration.Warn(strings.Join(c.Warnings, "\n"), "Change the file, unless you meant that."))
	}
	f, err := stat(c.Path)
	if err != nil {
		return findings
	}
	if dir, err := stat(dataDir); err == nil && !f.readableBy(dir.uid, groupsOf(dir)) {
		findings = append(findings, Configuration.Fail(
			fmt.Sprintf("%s, who owns the data directory, cannot read %s", userName(dir.uid), f.path),
			fmt.Sprintf("sudo chgrp %s %s && sudo chmod 640 %[2]s", groupName(dir.gid), f.quoted())))
	}
	if f.mode&0o004 != 0 && spellsOutSecret(c) {
		findings = append(findings, Configuration.Warn(f.path+" holds a secret, and every user may read it", "chmod o= "+f.quoted()))
	}
	return findings
}

// spellsOutSecret reports whether a secret stands in the file itself, and not in a variable or another file.
func spellsOutSecret(c *config.Config) bool {
	content, err := os.ReadFile(c.Path)
	if err != nil || c.Objects == nil {
		return false
	}
	var secrets []string
	for _, w := range c.Objects.Webhooks {
		if w.SecretGiven {
			secrets = append(secrets, w.Secret)
		}
	}
	for _, f := range c.Objects.Feeds {
		secrets = append(secrets, f.Password)
	}
	slices.Sort(secrets)
	return slices.ContainsFunc(slices.Compact(secrets), func(s string) bool { return s != "" && bytes.Contains(content, []byte(s)) })
}
