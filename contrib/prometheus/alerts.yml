# Alert rules for a scrape job named feedlatch. The thresholds are a start.
groups:
  - name: feedlatch
    rules:
      - alert: FeedlatchDown
        expr: up{job="feedlatch"} == 0 or absent(up{job="feedlatch"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: feedlatch cannot be scraped
          description: Run `systemctl status feedlatch` and `sudo feedlatch doctor`.

      - alert: FeedlatchUnhealthy
        expr: feedlatch_healthy == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The store cannot write, or a loop has stalled
          description: Nothing is announced meanwhile. Run `sudo feedlatch doctor`.

      - alert: FeedlatchRestarting
        expr: changes(process_start_time_seconds{job="feedlatch"}[30m]) > 3
        labels: {severity: warning}
        annotations:
          summary: feedlatch keeps restarting
          description: Run `journalctl -u feedlatch`.

      - alert: FeedlatchDeliveriesFailed
        expr: increase(feedlatch_attempts_total{outcome="failed"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: Deliveries have used up their retries
          description: Mend the receiver, and run `feedlatch deliveries retry --webhook NAME --failed`.

      - alert: FeedlatchDeliveriesWaiting
        expr: feedlatch_oldest_pending_delivery_age_seconds > 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A delivery has waited for {{ $value | humanizeDuration }}
          description: A webhook is failing, paused or disabled. Run `feedlatch webhooks list`.

      - alert: FeedlatchFeedsFailing
        expr: feedlatch_failing_feeds / feedlatch_feeds > 0.2
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the feeds are failing"
          description: Check this machine's network and DNS, and run `feedlatch status`.

      - alert: FeedlatchPollsLate
        expr: histogram_quantile(0.9, rate(feedlatch_schedule_lag_seconds_bucket[30m])) > 120
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Polls begin minutes late
          description: Slow the schedules, or raise polling.per_host if many feeds share a site.

      - alert: FeedlatchCommitsSlow
        expr: histogram_quantile(0.9, rate(feedlatch_commit_duration_seconds_bucket[15m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Commits take more than a second
          description: Check the disk that holds the data directory.
