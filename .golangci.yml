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
          files: ["!**/store/internal/postgres/*.go", "!**/internal/testkit/pgserver/*.go", "!**/bench/*.go", "!$test"]
          deny: [{pkg: github.com/jackc/pgx, desc: only store/internal/postgres speaks SQL}]
        gofeed:
          files: ["!**/poller/internal/source/feed/*.go", "!**/poller/internal/source/date/*.go", "!**/bench/**"]
          deny: [{pkg: github.com/mmcdole/gofeed, desc: only the source of feeds parses them}]
        lib:
          files: ["**/internal/lib/**", "**/internal/netguard/**", "**/internal/lease/**", "**/store/model/**", "!$test"]
          <<: &only
            list-mode: lax
            deny: [{pkg: github.com/feedlatch/feedlatch, desc: imports run one way}]
          allow: [&lib github.com/feedlatch/feedlatch/internal/lib]
        testkit:
          files: ["**/internal/testkit/**", "!$test"]
          <<: *only
          allow: [&testkit github.com/feedlatch/feedlatch/internal/testkit]
        dedupe-feedout:
          files: ["**/internal/dedupe/**", "**/internal/feedout/**", "!$test"]
          <<: *only
          allow: [&model github.com/feedlatch/feedlatch/store/model]
        rules-record:
          files: ["**/store/internal/rules/**", "**/store/internal/record/**", "!$test"]
          <<: *only
          allow: [*lib, *model, &dedupe github.com/feedlatch/feedlatch/internal/dedupe]
        backend-conceal:
          files: ["**/store/internal/backend/**", "**/store/internal/conceal/**", "!$test"]
          <<: *only
          allow:
            - *lib
            - *model
            - *dedupe
            - &rules github.com/feedlatch/feedlatch/store/internal/rules
            - &backend github.com/feedlatch/feedlatch/store/internal/backend
        bolt-postgres:
          files: ["**/store/internal/bolt/**", "**/store/internal/postgres/**", "!$test"]
          <<: *only
          allow:
            - *lib
            - &lease github.com/feedlatch/feedlatch/internal/lease
            - *model
            - *dedupe
            - *rules
            - *backend
            - &record github.com/feedlatch/feedlatch/store/internal/record
        store:
          files: ["**/store/**", "!$test"]
          <<: *only
          allow: [*lib, *lease, *model, *dedupe, &store-parts github.com/feedlatch/feedlatch/store/internal]
        fetch-schedule-sites:
          files: ["**/poller/internal/fetch/**", "**/poller/internal/schedule/**", "**/poller/internal/sites/**", "**/poller/internal/packed/**", "!$test"]
          <<: *only
          allow: [*lib, &netguard github.com/feedlatch/feedlatch/internal/netguard]
        identity:
          files: ["**/poller/internal/identity/**", "!$test"]
          <<: *only
          allow: [*lib, *model, &packed github.com/feedlatch/feedlatch/poller/internal/packed]
        source:
          files: ["**/poller/internal/source/**", "!$test"]
          <<: *only
          allow:
            - *lib
            - *model
            - *packed
            - &identity github.com/feedlatch/feedlatch/poller/internal/identity
            - &source github.com/feedlatch/feedlatch/poller/internal/source
        poller:
          files: ["**/poller/**", "!$test"]
          <<: *only
          allow:
            - *lib
            - *netguard
            - *lease
            - *model
            - &store github.com/feedlatch/feedlatch/store$
            - &poller-parts github.com/feedlatch/feedlatch/poller/internal
        format:
          files: ["**/notifier/internal/format/**", "!**/formattest/**", "!$test"]
          <<: *only
          allow: [*lib, *model, &format github.com/feedlatch/feedlatch/notifier/internal/format]
        route-send:
          files: ["**/notifier/internal/route/**", "**/notifier/internal/send/**", "!$test"]
          <<: *only
          allow: [*lib, *netguard, *model, *format]
        lane:
          files: ["**/notifier/internal/lane/**", "!$test"]
          <<: *only
          allow: [*lib, *lease, *model, &notifier-parts github.com/feedlatch/feedlatch/notifier/internal]
        notifier:
          files: ["**/notifier/**", "!**/formattest/**", "!$test"]
          <<: *only
          allow: [*lib, *netguard, *lease, *model, *dedupe, *store, *notifier-parts, &history github.com/feedlatch/feedlatch/notifier/history]
        wire:
          files: ["**/internal/wire/**", "!$test"]
          <<: *only
          allow: [*lib, *model, &wire github.com/feedlatch/feedlatch/internal/wire]
        validate:
          files: ["**/internal/validate/**", "!$test"]
          <<: *only
          allow:
            - *lib
            - *netguard
            - *model
            - &poller github.com/feedlatch/feedlatch/poller$
            - &notifier github.com/feedlatch/feedlatch/notifier$
            - *wire
        admin-config:
          files: ["**/internal/admin/**", "**/internal/config/**", "!$test"]
          <<: *only
          allow: [*lib, *netguard, *lease, *model, *store, *poller, *notifier, *history, *wire, &feedout github.com/feedlatch/feedlatch/internal/feedout, &validate github.com/feedlatch/feedlatch/internal/validate]
        server:
          files: ["**/internal/server/**", "!$test"]
          <<: *only
          allow: [*lib, *model, *wire, *feedout, &admin github.com/feedlatch/feedlatch/internal/admin]
        daemon:
          files: ["**/internal/daemon/**", "!$test"]
          <<: *only
          allow:
            - *lib
            - *lease
            - *model
            - *store
            - *poller
            - *notifier
            - *wire
            - *validate
            - *admin
            - &config github.com/feedlatch/feedlatch/internal/config
            - &server github.com/feedlatch/feedlatch/internal/server
        cli-helpers:
          files: ["**/internal/cli/*/**", "!$test"]
          <<: *only
          allow: [*lib, *model, *store, *wire, *config]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
