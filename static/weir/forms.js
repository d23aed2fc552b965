// What forms do as they are filled in.

// data-sets="strength=weak" sets another field when this one is chosen.
on("change", "[data-sets]", (input) => {
  const [name, value] = input.dataset.sets.split("=");
  input.form.elements[name].value = value;
});

// data-when="kind=a b" shows a field only while the field `kind` is a or b.
// data-when="kind" shows it while that field is filled in or ticked.
function showWhatApplies() {
  for (const input of document.querySelectorAll("[data-when]")) {
    const [name, values] = input.dataset.when.split("=");
    const other = input.closest("form").elements[name];
    const value = other.type === "checkbox" ? other.checked : other.value;
    input.closest(".field").hidden = !(values === undefined ? value : values.split(" ").includes(value));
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
  last.after(row);
  row.querySelector("select, input").focus();
});

on("click", "[data-remove-row]", (button) => {
  const rows = button.closest("[data-rows]");
  button.closest("[data-row]").remove();
  rows.dispatchEvent(new Event("input", { bubbles: true }));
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
