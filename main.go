// Feedlatch polls RSS, Atom and JSON feeds and announces their new entries to signed webhooks.
package main

import (
	"os"

	"github.com/feedlatch/feedlatch/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
