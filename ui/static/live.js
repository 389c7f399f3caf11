// Keeps an open page true, by asking for it again and changing only what differs.
"use strict";

const parse = (text) => new DOMParser().parseFromString(text, "text/html");
const speak = (text) => { document.getElementById("spoken").textContent = text; };
const ask = (url, options) => fetch(url, { signal: AbortSignal.timeout(30000), ...options });

// keyed names each child by its id, or else by its kind and its place among its like.
function keyed(parent) {
  const seen = {};
  return new Map([...parent.children].map((child) => {
    const kind = child.tagName + "." + child.classList[0];
    seen[kind] = (seen[kind] ?? 0) + 1;
    return [child.getAttribute("id") ?? kind + seen[kind], child];
  }));
}

const ownText = (element) => [...element.childNodes].map((node) => node.nodeType === Node.TEXT_NODE ? node.data.trim() : "").join("");

// morph makes an element like a fresh one. What stays keeps its focus, its selection, its typing and whether it is open.
function morph(element, fresh) {
  if (element.isEqualNode(fresh) || element.matches("input, .chart:hover")) return;
  for (const name of new Set([...element.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || name === "data-copied" || element.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) element.setAttribute(name, fresh.getAttribute(name));
    else element.removeAttribute(name);
  }
  if (ownText(element) !== ownText(fresh)) return element.replaceChildren(...fresh.childNodes);
  const present = keyed(element), wanted = keyed(fresh);
  for (const [key, child] of present) if (!wanted.has(key)) child.remove();
  let next = element.firstElementChild;
  for (const [key, child] of wanted) {
    const kept = present.get(key);
    if (kept) morph(kept, child);
    if (kept === next) next = next.nextElementSibling;
    else element.insertBefore(kept ?? child, next);
  }
}

const statuses = () => new Map([...document.querySelectorAll("[data-status]")].map((row) => [row.dataset.name, row.querySelector(".badge").textContent]));

// renew returns why the page could not be renewed, if it could not.
async function renew() {
  // A passing page, such as an error's, waits to be replaced. A proxy's own error must not replace it, or it would stay.
  const isPassing = document.querySelector("[data-passing]") !== null;
  const response = await ask(document.body.dataset.poll, { redirect: isPassing ? "manual" : "follow" });
  if (isPassing && response.status < 500) return location.reload();
  const fresh = parse(await response.text());
  if (response.status === 401) return "You are logged out. Reload the page to log in.";
  const isSamePage = isPassing ? fresh.querySelector("[data-passing]") : response.ok;
  if (!isSamePage) return fresh.getElementById("problem")?.textContent ?? `The server answered ${response.status}.`;
  const before = statuses();
  for (const part of document.querySelectorAll("[data-live]")) {
    const renewed = fresh.getElementById(part.id);
    if (renewed) morph(part, renewed);
  }
  const changed = [...statuses()].filter(([name, status]) => before.has(name) && before.get(name) !== status);
  if (changed.length) speak(changed.map(([name, status]) => `${name}: ${status}.`).join(" "));
  Object.assign(document.body.dataset, fresh.body.dataset);
}

let timer, renewing = false;
async function poll() {
  clearTimeout(timer);
  if (renewing || document.hidden || !document.body.dataset.poll) return;
  renewing = true;
  const problem = await renew().catch(() => "coldgraph does not answer.");
  renewing = false;
  const stale = document.getElementById("stale"), text = problem ? "This page is out of date. " + problem : "";
  if (stale.textContent !== text) Object.assign(stale, { textContent: text, hidden: !text });
  timer = setTimeout(poll, document.body.dataset.every);
}
timer = setTimeout(poll, document.body.dataset.every);
document.addEventListener("visibilitychange", poll);

document.addEventListener("click", async ({ target: button }) => {
  if (!button.matches("[data-copy]")) return;
  const code = button.parentElement.querySelector("code");
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch { // A page without HTTPS has no clipboard.
    code.closest("details")?.setAttribute("open", "");
    getSelection().selectAllChildren(code);
    if (!document.execCommand("copy")) return;
  }
  button.dataset.copied = "";
  speak("Copied.");
  setTimeout(() => delete button.dataset.copied, 2000);
});
