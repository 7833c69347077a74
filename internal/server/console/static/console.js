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

for (const button of document.querySelectorAll("button[data-clear]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    const inputs = button.closest(".rule").querySelectorAll("input, select");
    for (const input of inputs) {
      input.value = "";
      input.ariaInvalid = null;
    }
    inputs[0].focus();
    inputs[0].dispatchEvent(new Event("input", { bubbles: true }));
    button.parentElement.remove();
  });
}

// A reply to a post is not stored, so Back to it would be the browser's error page. This
// makes it a visit to the form's own address.
history.replaceState(null, "", location.href);

// Back may lead to what is gone by now, such as a removed feed or a used link. Its list then takes its place.
const gone = document.querySelector("[data-instead]");
if (gone && performance.getEntriesByType("navigation")[0]?.type === "back_forward") location.replace(gone.dataset.instead);

// The Back button can revive a page from memory, whatever Cache-Control says.
addEventListener("pagehide", () => document.querySelector(".secret")?.remove());

// A webhook's message is previewed while its section is open, once typing pauses. One request is made at a time.
const textPreview = document.getElementById("text-preview");
if (textPreview) {
  const form = textPreview.closest("form");
  const section = textPreview.closest("details");
  const [, caption, message, request] = textPreview.children;
  let fresh = true;
  const show = async () => {
    if (!section.open) return;
    const body = new URLSearchParams(new FormData(form));
    body.set("webhook", textPreview.dataset.webhook);
    body.set("fresh", fresh);
    fresh = false;
    let preview;
    try {
      const reply = await fetch("webhooks/preview", { method: "POST", body });
      preview = await reply.json();
    } catch {
      preview = { message: "", body: "", caption: "There is no preview just now.", wrong: false };
    }
    textPreview.hidden = false;
    message.textContent = preview.message;
    message.hidden = preview.message === "";
    request.lastElementChild.textContent = preview.body;
    request.hidden = preview.body === preview.message;
    caption.textContent = preview.caption;
    caption.className = preview.wrong ? "error" : "sub";
  };
  let timer;
  let shown = show();
  const showAfter = (wait) => {
    clearTimeout(timer);
    timer = setTimeout(() => (shown = shown.then(show)), wait);
  };
  form.addEventListener("input", () => showAfter(400));
  section.addEventListener("toggle", () => showAfter(0));
}
