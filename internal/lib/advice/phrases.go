package advice

// A phrase is a part of a message. Where command or console is empty, it stays as it is written.
type phrase struct{ written, command, console string }

// Of two phrases that begin alike, the longer comes first.
var phrases = []phrase{
	// Confirming.
	{"all the same, use force", "all the same, use --force", "all the same, press “Add by force”"},
	{"or confirm with keepCredentials", "or confirm with --keep-credentials", "or tick this box"},
	{"confirm with --yes or force=true", "confirm with --yes", "confirm once more"},

	// Finding a name.
	{"list the feeds to see their names", "`feedlatch feeds list` shows them", "the page Feeds lists them"},
	{"list the webhooks to see their names", "`feedlatch webhooks list` shows them", "the page Webhooks lists them"},
	{"list the keys to see their names", "`feedlatch keys list` shows them", "the page Keys lists them"},
	{"list the users to see their names", "`feedlatch users add NAME` adds one, and `feedlatch users list` shows them", "the page Users lists them"},
	{written: "act as them with --user or Feedlatch-User", console: "open their keys on the page Users"},

	// What only the operator can do.
	{written: "`feedlatch keys create` makes a new one", console: "sign in with another"},
	{written: "then run `feedlatch reload`", console: "then have the daemon reload it"},
	{written: "the cause with `feedlatch status`", console: "the cause in the log"},
	{written: "only reads /v1/items, /v1/items.atom and /v1/items.json", console: "only serves a feed reader"},
	{written: "range in allow_networks", console: "range under allow_networks in the configuration file"},
	{written: "raise polling.max_body", console: "have polling.max_body raised in the configuration file"},
	{written: "check that public_url", console: "check that the configuration file’s public_url"},

	// Private addresses.
	{written: "set allow_private (--allow-private)", console: "tick “Allow a private address”"},
	{written: "allow private addresses (--allow-private)", console: "tick “Allow a private address”"},
	{written: "allow_private does not cover", console: "“Allow a private address” does not cover"},
	{written: "it has allow_private, which", console: "it allows a private address, which"},
	{written: "without allow_private, which", console: "without “Allow a private address”, which"},

	// Selectors.
	{written: "feedlatch feeds preview URL may suggest", console: "Preview on the feed’s form may suggest"},
	{written: "feedlatch feeds preview URL suggests", console: "Preview on the feed’s form suggests"},
	{written: "(feedlatch feeds preview suggests how)", console: "(Preview on the feed’s form suggests some)"},
	{written: "(feedlatch feeds preview lists them)", console: "(Preview on the feed’s form lists them)"},
	{written: "say with select", console: "say under “Select”"},
	{written: "the page itself with select", console: "the page itself by selectors"},
	{"set may_be_empty in select", "give --select may_be_empty=true", "tick “It may be empty”"},
	{written: "Without may_be_empty", console: "Unless “It may be empty” is ticked,"},
	{written: "which may_be_empty allows", console: "which “It may be empty” allows"},
	{written: "say how with date_format", console: "say how in “Date format”"},
	{written: "select needs item, the selector", console: "the others need “Item”, the selector"},
	{written: "give select.title, select.link or select.id", console: "fill in “Title”, “Link” or “Id”"},
	{written: "select.date_format", console: "the date format"},
	{written: "select.item", console: "the selector “Item”"},
	{written: "select.id", console: "the selector “Id”"},
	{written: "select.title", console: "the selector “Title”"},
	{written: "select.link", console: "the selector “Link”"},
	{written: "select.date", console: "the selector “Date”"},
	{written: "select.text", console: "the selector “Text”"},
	{written: "article.select matches", console: "the article’s selector matches"},
	{written: "article implies the full text, so clear that too", console: "the selectors under “Article” turn the full text on, so clear those too"},

	// Other settings.
	{written: "the time that expect_every allows", console: "the time in which one is expected"},
	{written: "or its announce_since", console: "or its time to announce since"},
	{written: "the owner's minSchedule", console: "the owner's shortest schedule"},
	{written: ", or leave events out for item.created", console: ", such as “An entry is new”"},
	{written: "set its events to [item.created, item.updated]", console: "tick the events item.created and item.updated"},
	{written: "only when dedupe is set too", console: "only when “Announce a link once within” is set too"},
	{written: "so write that for dedupe", console: "so write that in “Announce a link once within”"},
	{written: "/regular expression/, or else version or all", console: "/regular expression/, or choose a version"},
}
