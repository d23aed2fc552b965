// What forms do as they are filled in.

// data-sets="strength=weak" sets another field for as long as this one is chosen.
const setAside = new WeakMap();
on("change", "[data-sets]", (input) => {
  const [name, value] = input.dataset.sets.split("=");
  setAside.set(input.form, { name, value: input.form.elements[name].value });
  input.form.elements[name].value = value;
});
function putBack(form, { target }) {
  const former = setAside.get(form);
  if (!former || (target.name !== former.name && form.querySelector("[data-sets]:checked"))) return;
  if (target.name !== former.name) form.elements[former.name].value = former.value;
  setAside.delete(form);
}
on("change", "form", putBack);
on("htmx:afterSettle", "form", putBack);

// What was typed in a part with data-keeps-typing is put into the part that takes its place:
// into fields of the same name. Conditions and pairs fit only their own template, and come back with
// that. The answer to a post holds what was typed already.
const typed = new Map();
const OWN_FIELDS = "[data-field=alarm], [data-field=warn], [data-field=against_pairs], [data-field]:has(> * > .pairs)";
const isBox = (input) => ["checkbox", "radio"].includes(input.type);
const keyOf = (input) => [input.name, input.type, isBox(input) ? input.value : ""].join();
const unfold = (element) => element.closest("details")?.setAttribute("open", "");
const carriedIn = (part) => [...part.querySelectorAll("[name]:not(button, [type=hidden])")].filter(
  (input) => !input.closest(`[data-row], ${OWN_FIELDS}`),
);
document.addEventListener("htmx:beforeSwap", ({ detail: { target: part, requestConfig } }) => {
  if (!part.matches("[data-keeps-typing]") || requestConfig.verb === "post") return;
  for (const input of carriedIn(part)) {
    const isOwn = isBox(input) ? input.checked !== input.defaultChecked || input.name === "columns" : input.value;
    if (isOwn) typed.set(keyOf(input), isBox(input) ? input.checked : input.value);
    else typed.delete(keyOf(input));
  }
  // A radio button loses its tick to its namesake in the new part.
  const fields = [...part.querySelectorAll(OWN_FIELDS)];
  typed.set(part.dataset.template, fields.map((field) => [field, field.querySelector("[type=radio]:checked")]));
});
document.addEventListener("htmx:afterSwap", ({ target: part, detail: { requestConfig } }) => {
  if (!part.matches("[data-keeps-typing]") || requestConfig.verb === "post") return;
  for (const input of carriedIn(part).filter((each) => typed.has(keyOf(each)))) {
    const value = typed.get(keyOf(input));
    if (isBox(input)) input.checked = value;
    else if (!input.options || [...input.options].some((option) => option.value === value)) input.value = value;
    if (value) unfold(input);
  }
  for (const [field, radio] of typed.get(part.dataset.template) ?? []) {
    part.querySelector(`[data-field=${field.dataset.field}]`).replaceWith(field);
    if (radio) radio.checked = true;
    if (field.querySelector("[value=fixed]:checked")) unfold(field);
  }
});

// data-outdated-by="selector" goes back to how it began when a field in the selector is changed.
const beginnings = new WeakMap();
on("htmx:beforeRequest", "form", (form) => {
  for (const part of form.querySelectorAll("[data-outdated-by]")) {
    if (!beginnings.has(part)) beginnings.set(part, part.innerHTML);
  }
});
on("input", "form", (form, { target }) => {
  for (const part of form.querySelectorAll("[data-outdated-by]")) {
    if (!beginnings.has(part) || !target.closest(part.dataset.outdatedBy)) continue;
    for (const sender of form.querySelectorAll(`[hx-target="#${part.id}"]`)) htmx.trigger(sender, "htmx:abort");
    part.innerHTML = beginnings.get(part);
  }
});

// data-when="kind=a b" shows a field only while the field `kind` is a or b.
// data-when="kind" shows it while that field is filled in or ticked. A | between two means either.
function showWhatApplies() {
  for (const input of document.querySelectorAll("[data-when]")) {
    input.closest(".field").hidden = !input.dataset.when.split("|").some((condition) => {
      const [name, values] = condition.split("=");
      const other = input.closest("form").elements[name];
      const value = other.type === "checkbox" ? other.checked : other.value;
      return values === undefined ? value : values.split(" ").includes(value);
    });
  }
}
for (const type of ["DOMContentLoaded", "input", "change", "htmx:afterSwap"]) {
  document.addEventListener(type, showWhatApplies);
}

// What was refused in a long form may be out of sight.
const REFUSED = ".field:has(> .invalid-feedback) :is(input:not([type=hidden]), select, textarea)";
document.addEventListener("DOMContentLoaded", () => document.querySelector(REFUSED)?.focus());
document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (target.id !== "content") return;
  target.tabIndex = -1;
  // Once htmx has scrolled to the top.
  setTimeout(() => (target.querySelector(REFUSED) ?? target).focus());
});

on("input", "[data-narrow]", (search) => {
  for (const option of search.nextElementSibling.children) {
    option.hidden = !option.textContent.toLowerCase().includes(search.value.toLowerCase());
  }
});

on("keydown", "[data-narrow], [data-no-submit]", (_, event) => {
  if (event.key === "Enter") event.preventDefault();
});

on("click", "[data-add-row]", (button) => {
  const last = [...button.closest("[data-rows]").querySelectorAll("[data-row]")].at(-1);
  const row = last.cloneNode(true);
  for (const input of row.querySelectorAll("input")) input.value = "";
  for (const select of row.querySelectorAll("select:has([value=''])")) select.value = "";
  last.after(row);
  row.querySelector("select, input").focus();
});

on("click", "[data-remove-row]", (button) => {
  const rows = button.closest("[data-rows]");
  button.closest("[data-row]").remove();
  rows.dispatchEvent(new Event("input", { bubbles: true }));
});

// A list with data-fills="name" becomes the choices of the selects of that name. Each keeps its own.
document.addEventListener("htmx:afterSwap", ({ target }) => {
  const list = target.querySelector(":scope > [data-fills]");
  for (const select of list ? document.getElementsByName(list.dataset.fills) : []) {
    const chosen = select.value;
    const names = new Set([...[...list.options].map((option) => option.value), chosen]);
    names.delete("");
    select.replaceChildren(select.options[0], ...[...names].map((name) => new Option(name, name)));
    select.value = chosen;
  }
});

// data-unticks="ignore" unticks the box of that name which has the value that is chosen.
on("change", "[data-unticks]", (select) => {
  for (const box of document.getElementsByName(select.dataset.unticks)) box.checked &&= box.value !== select.value;
});

// A rule's name follows its other fields until someone types their own.
let latestRequest = 0;
async function suggestName(form) {
  const { name, suggested } = form.elements;
  const body = new URLSearchParams(new FormData(form));
  body.set("action", "suggest-name");
  const request = ++latestRequest;
  const response = await fetch(form.getAttribute("action"), { method: "POST", body });
  const suggestion = await response.text();
  const isUntouched = ["", suggested.value].includes(name.value) && document.activeElement !== name;
  if (response.ok && !response.redirected && request === latestRequest && isUntouched) {
    name.value = suggested.value = suggestion;
  }
}
on("change", "[data-names-itself] #template", (part) => suggestName(part.closest("form")));
on("htmx:afterSettle", "[data-names-itself]", suggestName);

// data-tick-all ticks each data-tick in its data-ticks, or else in its form.
// data-tick-matching="87" does too, and stands for the rows on other pages as well.
on("change", "[data-tick-all], [data-tick-matching]", (box) => {
  const within = box.closest("[data-ticks], form");
  for (const each of within.querySelectorAll("[data-tick], [data-tick-all]")) each.checked = box.checked;
  const matching = within.querySelector("[data-tick-matching]");
  if (matching && !box.checked) matching.checked = false;
});

function countTicks(form) {
  const counter = form.querySelector("[data-ticked]");
  if (!counter) return;
  const unticked = form.querySelectorAll("[data-tick]:not(:checked)").length;
  const matching = form.querySelector("[data-tick-matching]");
  const all = matching?.checked ? matching.dataset.tickMatching : form.querySelectorAll("[data-tick]").length;
  if (matching) matching.indeterminate = matching.checked && unticked > 0;
  counter.textContent = counter.dataset.ticked.replace("#", (all - unticked).toLocaleString("en"));
}
on("change", "form[data-ticks]", countTicks);
addEventListener("pageshow", () => document.querySelectorAll("form[data-ticks]").forEach(countTicks));

// A second click sends nothing while the first is on its way. A download leaves the page as it is.
const RESEND_MILLISECONDS = 5000;
const sentAt = new WeakMap();
on("submit", "form[method=post]:not([hx-post])", (form, event) => {
  if (event.timeStamp - (sentAt.get(form) ?? -Infinity) < RESEND_MILLISECONDS) event.preventDefault();
  else sentAt.set(form, event.timeStamp);
});

on("click", "[data-selects-line]", (button) => {
  const box = document.getElementById(button.getAttribute("aria-controls"));
  const lines = box.value.split("\n");
  const before = lines.slice(0, button.dataset.selectsLine - 1);
  const start = before.reduce((sum, line) => sum + line.length + 1, 0);
  box.focus();
  box.setSelectionRange(start, start + (lines[before.length] ?? "").length);
  box.scrollTop = (box.scrollHeight * before.length) / lines.length - box.clientHeight / 2;
});

// A page that answers a post is not kept, so Back would end on the browser's error page. In the
// history, it becomes a plain visit: to data-returns-to, or else to its own address.
document.addEventListener("DOMContentLoaded", () => {
  if (!document.body.hasAttribute("data-answers-post")) return;
  const form = document.querySelector("[data-returns-to]");
  form?.setAttribute("action", location.href);
  history.replaceState(null, "", form?.dataset.returnsTo);
});

// The browser asks before a long form is left with its typing unsaved.
let isUnsaved = false;
on("input", "form[data-asks-before-leaving]", () => (isUnsaved = true));
document.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr } }) => {
  if (xhr.getResponseHeader("HX-Redirect")) isUnsaved = false;
  const back = xhr.getResponseHeader("Weir-Back");
  if (!back) return;
  history.replaceState(null, "", back);
  addEventListener("pageshow", () => location.reload());
});
addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
