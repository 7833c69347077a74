# yaml-language-server: $schema=config.schema.json
#
# Every key is optional but `url`. Commented settings show their defaults, or an
# example where there is none. Try a file with `feedlatch check --config FILE`.

# data_dir: /var/lib/feedlatch
# database: postgres://feedlatch@db.example.com/feedlatch

# The REST API, the web console and the metrics. Off unless given.
# listen: 127.0.0.1:8686

# Private ranges that your URLs may reach, also over http://.
# allow_networks: [10.0.0.0/8]

# log: {format: text, level: info}

polling:
  schedule: "@every 15m"   # for feeds without their own
  per_host: 2              # requests at once to one site
  timeout: 30s

delivery:
  # The waits between attempts. Setting them, even to these, also ends the waiting
  # for a receiver that is down: its deliveries then fail when the list runs out.
  # retries: [1m, 5m, 15m, 1h, 3h, 6h, 12h]
  timeout: 10s
  retention: 30d           # of the log, and the longest that a delivery waits

# For webhooks such as mailto:team@example.org.
# smtp: {url: "smtp://user:${SMTP_PASSWORD}@mail.example.org:587", from: "Feeds <feeds@example.org>"}

feeds:
  - name: go-blog          # made from the URL if absent
    url: https://go.dev/blog/feed.atom
    tags: [go]

  - name: go-releases
    url: https://github.com/golang/go/releases.atom
    schedule: "*/10 * * * *"   # cron, @hourly or 10m; always quote it
    tags: [go, releases]
    backfill: 1            # the first poll announces nothing, but for this many
    # announce_since: 2d     # and those dated after this: a time, or how long before the feed was added
    # headers: {Authorization: "Bearer ${FEED_TOKEN}"}

webhooks:
  - name: ci
    url: https://ci.example.com/hooks/feeds
    feeds: [go-releases]   # without `feeds` and `tags` it would get them all
    # Without a secret one is generated; `feedlatch webhooks rotate-secret ci` shows a new one.
    # secret: ${CI_SECRET}

  # - name: chat
  #   url: ${SLACK_WEBHOOK_URL}   # the format follows from the host
  #   tags: [go]
  #   exclude: [survey, "/rc\\d+/"]
  #   events: [item.created, feed.failing, feed.recovered]

  # - name: fediverse
  #   url: https://social.example.org/api/v1/statuses
  #   headers: {Authorization: "Bearer ${MASTODON_TOKEN}"}
  #   content: full   # lists, links and code, in place of a summary; for any chat, and mail

  # - name: local
  #   url: http://127.0.0.1:8687/   # where `feedlatch listen` waits
  #   allow_private: true
