// The chart's readout, and what makes the request form quicker. The form works without any of it.
"use strict";

// Under the pointer, the legend gives one bar's counts in place of the totals.
document.addEventListener("pointerover", ({ target }) => {
  const bar = target.closest(".bar");
  const show = (element, text) => {
    element.dataset.usual ??= element.textContent;
    element.textContent = text ?? element.dataset.usual;
    if (!text) delete element.dataset.usual;
  };
  const readout = document.querySelector(".readout");
  if (!readout || !(bar || readout.dataset.usual)) return;
  show(readout, bar?.querySelector("title").textContent);
  for (const item of document.querySelectorAll(".legend li")) {
    const count = item.querySelector("span");
    count.style.minWidth ||= count.offsetWidth + "px"; // so that the legend keeps still
    show(count, bar ? bar.querySelector("." + item.dataset.colour)?.dataset.count ?? "0" : null);
  }
});

// The tab keeps what was typed, for Back and for a login that has ended. A link to the form, or a logout, drops it.
const draftKey = "coldgraph-draft";

function keepDraft(form) {
  sessionStorage.setItem(draftKey, JSON.stringify({ search: location.search, values: [...new FormData(form)] }));
}

function restoreDraft(form) {
  const draft = JSON.parse(sessionStorage.getItem(draftKey));
  if (!draft || "sent" in form.dataset || ![draft.search, ""].includes(location.search)) return false;
  const values = new URLSearchParams(draft.values);
  for (const control of form.querySelectorAll("input[name], textarea")) {
    if (control.type === "checkbox") control.checked = values.has(control.name, control.value);
    else control.value = values.get(control.name) ?? "";
    if (control.type === "checkbox" ? control.checked : control.value) control.closest("details")?.setAttribute("open", "");
  }
  return true;
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("#logout button") || target.closest("a")?.pathname.endsWith("/new")) sessionStorage.removeItem(draftKey);
});

function enliven(form) {
  const { from, to, all, name, suggested } = form.elements;
  const estimate = document.getElementById("estimate");
  const bars = [...form.querySelectorAll(".bar")], presets = [...form.querySelectorAll(".presets button")];
  let timer, latest = 0;

  function mark(range) {
    for (const bar of bars) bar.classList.toggle("picked", range.all === "true" || (bar.dataset.from <= range.to && bar.dataset.to >= range.from));
    for (const preset of presets) preset.ariaPressed = preset.dataset.from === range.from && preset.dataset.to === range.to;
  }

  async function reckon() {
    const mine = ++latest;
    estimate.ariaBusy = true;
    const body = new URLSearchParams(new FormData(form));
    if (errors().length) body.set("check", "true");
    // It is posted, so that a subject's key is in no address.
    const response = await ask(form.dataset.estimate, { method: "POST", body }).catch(() => null);
    const fresh = response?.ok && parse(await response.text()).querySelector(".estimate");
    if (mine !== latest) return;
    estimate.ariaBusy = null;
    if (!fresh) return estimate.replaceChildren(Object.assign(document.createElement("p"), { className: "error", textContent: "No estimate can be had just now." }));
    estimate.replaceChildren(fresh);
    mark(fresh.dataset);
    const faulty = fresh.dataset.faulty.split(" ");
    errors().map(({ dataset }) => dataset.field).filter((field) => !faulty.includes(field)).forEach(forgive);
    suggest(fresh.dataset.name);
  }

  function reckonSoon() {
    latest++;
    clearTimeout(timer);
    timer = setTimeout(reckon, 120);
  }

  const errors = () => [...form.querySelectorAll(".error[data-field]")];

  // An error goes when its field changes, or when a change elsewhere has mended it.
  function forgive(field) {
    const about = errors().find(({ dataset }) => dataset.field === field);
    if (!about) return;
    Object.assign(about, { className: "hint", textContent: about.dataset.hint });
    document.getElementById(field)?.removeAttribute("aria-invalid");
  }

  // The name follows the dates until the visitor types one.
  function suggest(fitting) {
    const isOurs = name.value === "" || name.value === suggested.value;
    if (!isOurs || name.value === fitting || document.activeElement === name) return;
    name.value = suggested.value = fitting;
    forgive("name");
    keepDraft(form);
  }

  function pick(range) {
    [from.value, to.value, all.checked] = [range.from, range.to, false];
    if (range.name) suggest(range.name);
    ["from", "to"].forEach(forgive);
    mark(range);
    keepDraft(form);
    reckonSoon();
  }

  for (const preset of presets) {
    preset.type = "button";
    preset.addEventListener("click", () => pick(preset.dataset));
  }

  const plot = form.querySelector(".bars");
  let anchor = null;
  function barAt({ clientX }) {
    const { left, width } = plot.getBoundingClientRect();
    return Math.max(0, Math.min(bars.length - 1, Math.floor((clientX - left) / width * bars.length)));
  }
  const stretch = (end) => pick({ from: bars[Math.min(anchor, end)].dataset.from, to: bars[Math.max(anchor, end)].dataset.to });
  plot?.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    anchor = barAt(event);
    plot.setPointerCapture(event.pointerId);
  });
  // A finger that scrolls the page leaves the range as it is.
  plot?.addEventListener("pointermove", (event) => anchor !== null && (event.pointerType === "mouse" || Math.abs(event.movementX) > Math.abs(event.movementY)) && stretch(barAt(event)));
  plot?.addEventListener("pointerup", (event) => anchor !== null && stretch(barAt(event)));
  plot?.addEventListener("lostpointercapture", () => { anchor = null; });

  form.addEventListener("input", ({ target }) => {
    if (target.matches("[data-filter]")) {
      for (const label of target.nextElementSibling.children) {
        label.hidden = !label.control.checked && !label.textContent.toLowerCase().includes(target.value.toLowerCase());
      }
      return;
    }
    forgive(target.name);
    if (target === from || target === to) all.checked = false;
    keepDraft(form);
    if (target !== name && target.name !== "retain" && !target.matches("textarea")) reckonSoon();
  });
  // Half a key matches nothing, and the search for it reads the whole label. So these wait until they are left.
  form.addEventListener("change", ({ target }) => { if (target.matches("textarea")) reckonSoon(); });
  form.addEventListener("keydown", (event) => { if (event.key === "Enter" && event.target.matches("[data-filter]")) event.preventDefault(); });
  mark(estimate.firstElementChild.dataset);
  if (restoreDraft(form)) reckonSoon();
}

const request = document.getElementById("request");
if (request) enliven(request);
