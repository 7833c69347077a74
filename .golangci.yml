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
      # Each rule names what a folder and its subfolders may import of this module.
      # docs/architecture.md gives the reasons.
      rules:
        bbolt:
          files: ["!**/store/internal/bolt/*.go"]
          deny: [{pkg: go.etcd.io/bbolt, desc: only store/internal/bolt holds its transactions}]
        pgx:
          files: ["!**/store/internal/postgres/*.go", "!**/internal/testkit/pgserver/*.go", "!$test"]
          deny: [{pkg: github.com/jackc/pgx, desc: only store/internal/postgres speaks SQL}]
        gofeed:
          files: ["!**/poller/internal/parse/*.go", "!**/bench/**"]
          deny: [{pkg: github.com/mmcdole/gofeed, desc: only poller parses feeds}]
        lib:
          files: ["**/internal/lib/**", "!$test"]
          <<: &only
            list-mode: lax
            deny: [{pkg: github.com/feedlatch/feedlatch, desc: imports run one way}]
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
        testkit:
          files: ["**/internal/testkit/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/testkit
        wire:
          files: ["**/internal/wire/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
        model:
          files: ["**/store/model/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
        private:
          files: ["**/internal/private/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
            - github.com/feedlatch/feedlatch/store/model
        rules-record:
          files: ["**/store/internal/rules/**", "**/store/internal/record/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
            - github.com/feedlatch/feedlatch/store/model
            - github.com/feedlatch/feedlatch/internal/private
        backend-conceal:
          files: ["**/store/internal/backend/**", "**/store/internal/conceal/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
            - github.com/feedlatch/feedlatch/store/model
            - github.com/feedlatch/feedlatch/internal/private
            - github.com/feedlatch/feedlatch/store/internal/rules
            - github.com/feedlatch/feedlatch/store/internal/backend
        bolt-postgres:
          files: ["**/store/internal/bolt/**", "**/store/internal/postgres/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
            - github.com/feedlatch/feedlatch/store/model
            - github.com/feedlatch/feedlatch/internal/private
            - github.com/feedlatch/feedlatch/store/internal/rules
            - github.com/feedlatch/feedlatch/store/internal/backend
            - github.com/feedlatch/feedlatch/store/internal/record
        store:
          files: ["**/store/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
            - github.com/feedlatch/feedlatch/store
            - github.com/feedlatch/feedlatch/internal/private
        fetch-schedule-sites:
          files: ["**/poller/internal/fetch/**", "**/poller/internal/schedule/**", "**/poller/internal/sites/**", "**/poller/internal/packed/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
        identity:
          files: ["**/poller/internal/identity/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
            - github.com/feedlatch/feedlatch/store/model
            - github.com/feedlatch/feedlatch/poller/internal/packed
        parse:
          files: ["**/poller/internal/parse/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
            - github.com/feedlatch/feedlatch/store/model
            - github.com/feedlatch/feedlatch/poller/internal/packed
            - github.com/feedlatch/feedlatch/poller/internal/identity
        poller:
          files: ["**/poller/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
            - github.com/feedlatch/feedlatch/store$
            - github.com/feedlatch/feedlatch/store/model
            - github.com/feedlatch/feedlatch/internal/private
            - github.com/feedlatch/feedlatch/poller/internal
        format:
          files: ["**/notifier/internal/format/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
            - github.com/feedlatch/feedlatch/store/model
            - github.com/feedlatch/feedlatch/notifier/internal/format
        route-send:
          files: ["**/notifier/internal/route/**", "**/notifier/internal/send/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
            - github.com/feedlatch/feedlatch/store/model
            - github.com/feedlatch/feedlatch/internal/private
            - github.com/feedlatch/feedlatch/notifier/internal/format
        lane:
          files: ["**/notifier/internal/lane/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
            - github.com/feedlatch/feedlatch/store/model
            - github.com/feedlatch/feedlatch/internal/private
            - github.com/feedlatch/feedlatch/notifier/internal/format
            - github.com/feedlatch/feedlatch/notifier/internal/send
        notifier:
          files: ["**/notifier/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
            - github.com/feedlatch/feedlatch/store$
            - github.com/feedlatch/feedlatch/store/model
            - github.com/feedlatch/feedlatch/internal/private
            - github.com/feedlatch/feedlatch/notifier/internal
        validate:
          files: ["**/internal/validate/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
            - github.com/feedlatch/feedlatch/poller$
            - github.com/feedlatch/feedlatch/notifier$
            - github.com/feedlatch/feedlatch/store$
            - github.com/feedlatch/feedlatch/store/model
            - github.com/feedlatch/feedlatch/internal/wire
        admin-config:
          files: ["**/internal/admin/**", "**/internal/config/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
            - github.com/feedlatch/feedlatch/poller$
            - github.com/feedlatch/feedlatch/notifier$
            - github.com/feedlatch/feedlatch/store$
            - github.com/feedlatch/feedlatch/store/model
            - github.com/feedlatch/feedlatch/internal/private
            - github.com/feedlatch/feedlatch/internal/wire
            - github.com/feedlatch/feedlatch/internal/validate
        server:
          files: ["**/internal/server/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
            - github.com/feedlatch/feedlatch/internal/wire
            - github.com/feedlatch/feedlatch/internal/admin
        daemon:
          files: ["**/internal/daemon/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
            - github.com/feedlatch/feedlatch/poller$
            - github.com/feedlatch/feedlatch/notifier$
            - github.com/feedlatch/feedlatch/store$
            - github.com/feedlatch/feedlatch/store/model
            - github.com/feedlatch/feedlatch/internal/private
            - github.com/feedlatch/feedlatch/internal/wire
            - github.com/feedlatch/feedlatch/internal/validate
            - github.com/feedlatch/feedlatch/internal/admin
            - github.com/feedlatch/feedlatch/internal/config
            - github.com/feedlatch/feedlatch/internal/server
        cli-helpers:
          files: ["**/internal/cli/*/**", "!$test"]
          <<: *only
          allow:
            - github.com/feedlatch/feedlatch/internal/lib
            - github.com/feedlatch/feedlatch/poller$
            - github.com/feedlatch/feedlatch/notifier$
            - github.com/feedlatch/feedlatch/store$
            - github.com/feedlatch/feedlatch/store/model
            - github.com/feedlatch/feedlatch/internal/wire
            - github.com/feedlatch/feedlatch/internal/admin
            - github.com/feedlatch/feedlatch/internal/config
            - github.com/feedlatch/feedlatch/internal/daemon
            - github.com/feedlatch/feedlatch/internal/cli/
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
