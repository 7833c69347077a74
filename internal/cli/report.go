package cli

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/feedlatch/feedlatch/internal/lib/text"
	"github.com/feedlatch/feedlatch/internal/wire"
)

// report prints a command's result: v with --json, and otherwise whatever human
// prints. It disconnects first, or a pager could keep the database locked.
func (a *app) report(v any, human func(out *printer)) error {
	closing := a.disconnect()
	if a.json {
		return cmp.Or(a.stdout.json(v), closing)
	}
	human(a.stdout)
	return closing
}

// warn tells, once, of something that needs attention but did not stop the command.
func (a *app) warn(message string) {
	if !a.warned[message] {
		a.warned[message] = true
		a.stderr.labelled(caution("warning:"), message)
	}
}

func (a *app) warnAll(messages []string) {
	for _, message := range messages {
		a.warn(text.Line(message))
	}
}

// printResumed says "Resumed" only of a feed or webhook that nothing else stops, and warns if it does not work.
func (a *app) printResumed(out *printer, kind, name, more string, health wire.Health, detail string) {
	if health.Stopped() {
		out.line("The %s %s is still stopped.", kind, strong(name))
	} else {
		out.line("Resumed %s %s%s.", kind, strong(name), more)
	}
	if health.Stopped() || health.Troubled() || health == wire.HealthThrottled {
		a.warn(text.Line(detail))
	}
}

func (a *app) warnIfAny(warning string) {
	if warning != "" {
		a.warn(warning)
	}
}

// hint suggests a next step to a person.
func (a *app) hint(format string, args ...any) {
	if !a.json {
		a.stderr.line(format, args...)
	}
}

var plainWord = regexp.MustCompile(`^[\pL\d_./:@=+-]+$`)

// suggest returns a command line that reaches the same daemon as the same user.
func (a *app) suggest(command string, args ...string) span {
	args = appendFlag(args, "--server", a.link.server)
	if !strings.Contains(command, "--user") {
		args = appendFlag(args, "--user", a.link.user)
	}
	return a.commandLine(command, args...)
}

// commandLine returns a command for the same configuration and data, quoted to be pasted.
func (a *app) commandLine(command string, args ...string) span {
	line := []string{"feedlatch", command}
	for _, arg := range appendFlag(appendFlag(args, "--config", a.configFile), "--data-dir", a.dataDir) {
		line = append(line, forShell(arg))
	}
	return accent(strings.Join(line, " "))
}

func forShell(arg string) string {
	if plainWord.MatchString(arg) {
		return arg
	}
	return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
}

func appendFlag(args []string, name, value string) []string {
	if value == "" {
		return args
	}
	return append(args, name, value)
}
