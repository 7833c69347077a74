"""Prints as JSON what feedparser makes of a feed: read_feed.py ADDRESS [ETAG]."""

import json
import sys
from typing import Any

import feedparser


def describe(entry: feedparser.FeedParserDict) -> dict[str, Any]:
    return {
        "id": entry.id,
        "title": entry.title_detail,
        "summary": entry.get("summary_detail"),
        "content": entry.get("content", []),
        "links": entry.get("links", []),
        "author": entry.author,
        "hasDate": entry.get("updated_parsed") is not None,
    }


def main(address: str, etag: str | None = None) -> None:
    # Its own cleaning would hide a script that feedlatch let through.
    feed = feedparser.parse(address, etag=etag, sanitize_html=False)
    reading = {
        "status": feed.get("status", 0),
        "etag": feed.get("etag", ""),
        "fault": str(feed.get("bozo_exception", "")),
        "version": feed.get("version", ""),
        "entries": [describe(entry) for entry in feed.entries],
    }
    json.dump(reading, sys.stdout)


main(*sys.argv[1:])
