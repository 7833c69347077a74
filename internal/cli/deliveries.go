package cli

import (
	"context"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func (a *app) deliveriesCommand() *cobra.Command {
	return a.managing(group(&cobra.Command{
		Use:        "deliveries",
		SuggestFor: []string{"delivery"},
		Short:      "Read the log of deliveries, and retry, cancel or dismiss them",
		Long:       "A delivery is one event, or one batch, owed to one webhook. It is pending, a\nsuccess or failed.",
		Example: `  feedlatch deliveries list --status failed
  feedlatch deliveries retry --webhook ci --failed`,
	}, a.deliveriesList(), a.deliveriesShow(), a.deliveriesRetry(), a.deliveriesCancel(), a.deliveriesDismiss()))
}

func (a *app) deliveriesList() *cobra.Command {
	var query wire.DeliveryQuery
	var limit int
	var follow bool
	cmd := &cobra.Command{
		Use:        "list",
		SuggestFor: []string{"ls"},
		Short:      "List deliveries, newest first",
		Long: `List deliveries, newest first. A TIME is how long ago (2d), a date, or an
RFC 3339 time; without a zone it is in UTC.

--follow prints the latest, oldest first, and then a line whenever one is queued
or attempted, until Ctrl-C. With --json each is one object on a line.`,
		Example: `  feedlatch deliveries list --webhook ci --status failed --since 2d
  feedlatch deliveries list --follow`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if follow {
				return a.follow(cmd.Context(), query, limit)
			}
			list, err := collect[wire.Delivery](cmd.Context(), a, "/v1/deliveries", query.Values(), limit)
			if err != nil {
				return err
			}
			return a.report(list, func(out *printer) { a.printDeliveries(out, list, query) })
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(required(&query.Webhook), "webhook", "only those of this `WEBHOOK`")
	flags.Var(required(&query.Feed), "feed", "only those from this `FEED`; a digest counts as from the feed of its first entry")
	flags.Var(required(&query.Status), "status", "only those with this `STATUS`: pending, success or failed")
	flags.BoolVar(&query.Undismissed, "undismissed", false, "leave out failed tests, and those that were cancelled or dismissed")
	flags.Var(required(&query.Since), "since", "only those of events since this `TIME`")
	flags.Var(required(&query.Until), "until", "only those of events before this `TIME`, or up to the end of this date")
	limitFlag(cmd, &limit, 50, "list at most `N`, or all with 0")
	flags.StringVar(&query.After, "after", "", "go on from this `CURSOR`, which the page before gave")
	flags.BoolVarP(&follow, "follow", "f", false, "keep printing deliveries as they change")
	cmd.MarkFlagsMutuallyExclusive("follow", "after")
	cmd.MarkFlagsMutuallyExclusive("follow", "until")
	completeFlag(cmd, "webhook", a.webhookNames)
	completeFlag(cmd, "feed", a.feedNames)
	completeFlag(cmd, "status", oneOf(wire.StatusPending, wire.StatusSuccess, wire.StatusFailed))
	return cmd
}

func (a *app) deliveriesShow() *cobra.Command {
	return &cobra.Command{
		Use:   "show ID",
		Short: "Show a delivery's attempts and payload",
		Example: `  feedlatch deliveries show evt_3_918
  feedlatch deliveries show evt_3_918 --json | jq .payload`,
		RunE: func(cmd *cobra.Command, args []string) error {
			err := ask(cmd.Context(), a, get(at("deliveries", args[0]), nil), printDelivery)
			if digest := wire.DigestIn(err); digest != "" && !a.json {
				a.hint("The entry of %s is now part of this digest.", strong(args[0]))
				return ask(cmd.Context(), a, get(at("deliveries", digest), nil), printDelivery)
			}
			return err
		},
	}
}

func (a *app) deliveriesRetry() *cobra.Command {
	var webhook string
	var failed, unlessDelivered bool
	var in wire.RetryFailed
	cmd := &cobra.Command{
		Use:   "retry [ID]",
		Short: "Send a delivery again, or all that failed",
		Long: `Queue one delivery again, whatever its status, or all the failed ones of a
webhook. Each keeps its id, so a receiver can tell that it is a repeat.

--failed leaves out tests, and those that were cancelled or dismissed.`,
		Example: `  feedlatch deliveries retry evt_3_918
  feedlatch deliveries retry --webhook ci --failed --since 2d`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 1 && webhook == "" && in == (wire.RetryFailed{}) && !failed:
				r := post(at("deliveries", args[0])+"/retry", nil)
				r.query = when(unlessDelivered, url.Values{"unlessDelivered": {"true"}})
				return ask(cmd.Context(), a, r, func(out *printer, d wire.Delivery) {
					if d.Status == wire.StatusSuccess {
						out.line("Delivery %s has arrived already, and is not sent again.", strong(d.ID))
						return
					}
					out.line("Queued %s for webhook %s.", strong(d.ID), d.Webhook+when(d.Attempts > 0, " again"))
					a.warnIfAny(d.Warning)
				})
			case len(args) == 0 && webhook != "" && failed:
				return ask(cmd.Context(), a, post(at("webhooks", webhook)+"/retry-failed", in), func(out *printer, n wire.Count) {
					out.line("Queued %s for webhook %s again.", count(n.Count, "failed delivery"), strong(webhook))
					a.warnIfAny(n.Warning)
					if !in.Dismissed {
						a.mentionDismissed(cmd.Context(), webhook)
					}
				})
			}
			return usagef("give either a delivery's ID, or --webhook WEBHOOK --failed [--feed FEED] [--since TIME]")
		},
		PostRun: func(*cobra.Command, []string) { a.sayIfIdle("nothing is sent") },
	}
	flags := cmd.Flags()
	flags.Var(required(&webhook), "webhook", "with --failed: retry the deliveries of this `WEBHOOK`")
	flags.BoolVar(&failed, "failed", false, "retry all that failed")
	flags.Var(required(&in.Feed), "feed", "with --failed: only those from this `FEED`, even if it is removed")
	flags.BoolVar(&in.Dismissed, "dismissed", false, "with --failed: also those that were cancelled or dismissed")
	flags.BoolVar(&unlessDelivered, "unless-delivered", false, "with an ID: send nothing if it has arrived meanwhile")
	flags.Var(required(&in.Since), "since", "only those since this `TIME`, such as 2d or 2026-03-02")
	completeFlag(cmd, "feed", a.feedNames)
	completeFlag(cmd, "webhook", a.webhookNames)
	return cmd
}

func (a *app) deliveriesCancel() *cobra.Command {
	var webhook string
	var yes bool
	var in wire.CancelPending
	cmd := &cobra.Command{
		Use:   "cancel [ID]",
		Short: "Give up a pending delivery, or all of a webhook's",
		Long: `Give up one pending delivery, or all those of a webhook. They become failed and
dismissed. 'feedlatch deliveries retry' brings them back by ID, or with --dismissed.

A digest or batch is cancelled whole. At a terminal, it asks first.`,
		Example: `  feedlatch deliveries cancel evt_3_918
  feedlatch deliveries cancel --webhook chat --feed noisy`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 1 && webhook == "" && in.Feed == "":
				return a.cancelDelivery(cmd.Context(), args[0], when(!yes && a.canAsk(), 1))
			case len(args) == 0 && webhook != "":
				return ask(cmd.Context(), a, post(at("webhooks", webhook)+"/cancel-pending", in), func(out *printer, n wire.Count) {
					out.line("Cancelled %s of webhook %s.", count(n.Count, "pending delivery"), strong(webhook))
					a.warnIfAny(n.Warning)
				})
			}
			return usagef("give either a delivery's ID, or --webhook WEBHOOK [--feed FEED]")
		},
	}
	cmd.Flags().Var(required(&webhook), "webhook", "cancel all that is pending for this `WEBHOOK`")
	cmd.Flags().Var(required(&in.Feed), "feed", "with --webhook: only those from this `FEED`, even if it is removed")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask before cancelling several entries by one ID")
	completeFlag(cmd, "webhook", a.webhookNames)
	completeFlag(cmd, "feed", a.feedNames)
	return cmd
}

// cancelDelivery asks a person first if the delivery holds more entries than they have agreed to, unless that is zero.
func (a *app) cancelDelivery(ctx context.Context, id string, agreed int) error {
	r := post(at("deliveries", id)+"/cancel", nil)
	r.query = when(agreed > 0, url.Values{"maxEntries": {strconv.Itoa(agreed)}})
	err := ask(ctx, a, r, a.printCancelled)
	if wire.DigestIn(err) == "" || r.query == nil {
		return err
	}
	d, err := call[wire.DeliveryDetail](ctx, a, get(at("deliveries", wire.DigestIn(err)), nil))
	if err != nil {
		return err
	}
	a.warn("this would cancel all of " + d.ID + ": " + subject(d.Delivery))
	if err := a.confirm(ctx); err != nil {
		return err
	}
	return a.cancelDelivery(ctx, d.ID, d.BatchSize)
}

func (a *app) printCancelled(out *printer, d wire.Delivery) {
	name := strong(d.ID + when(d.Bundle() != "", " (a "+d.Bundle()+")"))
	switch {
	case d.Status == wire.StatusSuccess:
		out.line("Delivery %s was sent already, and is left as it is.", name)
	case d.Warning != "":
		out.line("Delivery %s gets no further attempt.", name)
		a.warn(d.Warning)
	default:
		out.line("Delivery %s will not be sent: %s.", name, d.Reason)
	}
}

func (a *app) deliveriesDismiss() *cobra.Command {
	var webhook string
	cmd := &cobra.Command{
		Use:   "dismiss [ID]",
		Short: "Stop being told of a failed delivery, or all of a webhook's",
		Long: `Mark one failed delivery, or all those of a webhook, as needing no attention.
They stay in the log, but 'feedlatch status' no longer lists them.`,
		Example: `  feedlatch deliveries dismiss evt_3_918
  feedlatch deliveries dismiss --webhook chat`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 1 && webhook == "":
				return ask(cmd.Context(), a, post(at("deliveries", args[0])+"/dismiss", nil), func(out *printer, d wire.Delivery) {
					if d.Dismissed {
						out.line("Dismissed %s.", strong(d.ID))
					} else {
						out.line("Delivery %s has not failed, and is left as it is.", strong(d.ID))
					}
				})
			case len(args) == 0 && webhook != "":
				return ask(cmd.Context(), a, post(at("webhooks", webhook)+"/dismiss-failed", nil), func(out *printer, n wire.Count) {
					out.line("Dismissed %s of webhook %s.", count(n.Count, "failed delivery"), strong(webhook))
				})
			}
			return usagef("give either a delivery's ID, or --webhook WEBHOOK")
		},
	}
	cmd.Flags().Var(required(&webhook), "webhook", "dismiss all that failed for this `WEBHOOK`")
	completeFlag(cmd, "webhook", a.webhookNames)
	return cmd
}

// mentionDismissed says what a retry of all that failed has left out.
func (a *app) mentionDismissed(ctx context.Context, webhook string) {
	w, err := call[wire.Webhook](ctx, a, get(at("webhooks", webhook), nil))
	if err == nil && w.Deliveries.Dismissed > 0 {
		a.hint("That leaves out %s cancelled, dismissed or failed as a test. To retry those too, except for tests, add --dismissed.", comma(w.Deliveries.Dismissed))
	}
}
