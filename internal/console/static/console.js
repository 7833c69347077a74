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

for (const time of document.querySelectorAll("time[title]")) {
  const local = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "long" });
  if (time.textContent === time.title) time.textContent = local;
  else time.title = local;
}

// A second click would rotate a secret twice, and end the first one's overlap.
for (const form of document.querySelectorAll("form[method=post]")) {
  form.addEventListener("submit", (event) => {
    if (form.ariaBusy) event.preventDefault();
    form.ariaBusy = "true";
    // The browser gives no sign if its user stops the request.
    setTimeout(() => (form.ariaBusy = null), 5000);
  });
}

// The Back button can revive a page from memory, whatever Cache-Control says.
addEventListener("pagehide", () => document.querySelector(".secret")?.remove());
