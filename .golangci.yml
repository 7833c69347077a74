version: "2"
run:
  tests: true
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        bbolt:
          files: ["!**/store/*.go"]
          deny: [{pkg: go.etcd.io/bbolt, desc: only store holds transactions}]
        gofeed:
          files: ["!**/poller/*.go", "!**/bench/**"]
          deny: [{pkg: github.com/mmcdole/gofeed, desc: only poller parses feeds}]
        poller:
          files: ["**/poller/*.go"]
          deny: [{pkg: github.com/feedlatch/feedlatch/notifier, desc: data moves through store}]
        notifier:
          files: ["**/notifier/*.go", "!**/example_test.go"]
          deny: [{pkg: github.com/feedlatch/feedlatch/poller, desc: data moves through store}]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
