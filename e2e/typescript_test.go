package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/internal/testkit/long"
)

// TestTypeScriptClient lints docs/openapi.json, generates a client from it, and
// runs typescript/client.ts with that against the daemon.
func TestTypeScriptClient(t *testing.T) {
	long.Only(t)
	t.Parallel()
	if _, err := os.Stat("typescript/node_modules"); err != nil {
		const remedy = "run `npm ci` in e2e/typescript"
		if os.Getenv("CI") == "true" {
			t.Fatal(remedy)
		}
		t.Skip(remedy)
	}
	for _, script := range []string{"lint", "build"} {
		if output, err := exec.Command("npm", "--prefix", "typescript", "run", script).CombinedOutput(); err != nil {
			t.Fatalf("npm run %s: %v\n%s", script, err, output)
		}
	}

	h := newHome(t, t.TempDir())
	h.write("config.yaml", "listen: 127.0.0.1:0\nusers: {allow_networks: [127.0.0.1]}")
	key := strings.TrimSpace(h.run("keys", "create"))
	publisher := newPublisher(t, h.dir)
	publisher.publish("blog", "First post")
	daemon := h.daemon()
	base := daemon.await(`listen=(\S+)`)[1]

	cmd := exec.Command("node", "typescript/generated/client.js", base, publisher.URL+"/blog")
	cmd.Env = append(os.Environ(), "FEEDLATCH_API_KEY="+key)
	if client := start(t, cmd); client.wait() != 0 {
		t.Fatal(client.output())
	}
	daemon.stop()
}
