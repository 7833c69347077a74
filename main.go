// Feedlatch polls RSS, Atom and JSON feeds and announces their new entries to signed webhooks.
package main

import (
	"os"
	_ "time/tzdata" // so that CRON_TZ works on a machine without zoneinfo

	"github.com/feedlatch/feedlatch/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
