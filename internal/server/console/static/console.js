// Every page works without this script.
"use strict";

for (const button of document.querySelectorAll("button[data-copy]")) {
  const source = document.getElementById(button.dataset.copy);
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = "Copied";
    } catch {
      // Browsers offer the clipboard only over HTTPS and on localhost.
      getSelection().selectAllChildren(source);
      button.textContent = "Selected: now copy it";
    }
    setTimeout(() => (button.textContent = "Copy"), 3000);
  });
}

// The server reads typed dates, and labels the chart, in the zone that the times below are shown in.
document.cookie = `feedlatch_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=${new URL(document.baseURI).pathname}; samesite=lax`;

for (const time of document.querySelectorAll("time[title]")) {
  const local = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "long" });
  if (time.textContent === time.title) time.textContent = local;
  else time.title = local;
}

// A second click would send a test twice, or make two keys.
for (const form of document.querySelectorAll("form[method=post]")) {
  form.addEventListener("submit", (event) => {
    if (form.ariaBusy) event.preventDefault();
    form.ariaBusy = "true";
    // The browser gives no sign if its user stops the request.
    setTimeout(() => (form.ariaBusy = null), 5000);
  });
}

// Reading the stored entries can take minutes, so such a button looks busy until its page is left or stopped.
for (const button of document.querySelectorAll("button[data-slow]")) {
  const rest = () => (button.ariaBusy = null);
  button.form.addEventListener("submit", (event) => {
    if (event.submitter === button && !event.defaultPrevented) button.ariaBusy = "true";
  });
  addEventListener("pagehide", rest);
  window.navigation?.addEventListener("navigateerror", rest);
}

// The Back button can revive a page from memory, whatever Cache-Control says.
addEventListener("pagehide", () => document.querySelector(".secret")?.remove());

// A webhook's text is previewed once typing pauses. One request is made at a time.
const textPreview = document.getElementById("text-preview");
if (textPreview) {
  const form = textPreview.closest("form");
  const [message, caption] = textPreview.children;
  const show = async () => {
    textPreview.hidden = form.elements.text.value.trim() === "";
    if (textPreview.hidden) return;
    let preview;
    try {
      const reply = await fetch("webhooks/preview", { method: "POST", body: new URLSearchParams(new FormData(form)) });
      preview = await reply.json();
    } catch {
      preview = { message: "", caption: "There is no preview just now.", wrong: false };
    }
    message.textContent = preview.message;
    message.hidden = preview.message === "";
    caption.textContent = preview.caption;
    caption.className = preview.wrong ? "error" : "sub";
  };
  let timer;
  let shown = show();
  form.addEventListener("input", (event) => {
    if (!["text", "format", "url", "allFeeds", "feeds", "tags"].includes(event.target.name)) return;
    clearTimeout(timer);
    timer = setTimeout(() => (shown = shown.then(show)), 400);
  });
}
