// Behaviour that any page can ask for with a data- attribute.

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

on("click", "[data-toggle-theme]", () => {
  const theme = document.documentElement.dataset.bsTheme === "dark" ? "light" : "dark";
  document.documentElement.dataset.bsTheme = theme;
  localStorage.setItem("theme", theme);
  document.dispatchEvent(new Event("weir:theme"));
});

// The text is selected as well: a page served over plain HTTP has no clipboard to write to.
on("click", "[data-copy]", async (button) => {
  const code = button.parentElement.querySelector("pre");
  getSelection().selectAllChildren(code);
  await navigator.clipboard?.writeText(code.textContent);
});

// A drawing that is larger than its frame opens on the part that it is about.
document.addEventListener("htmx:load", ({ target }) => {
  const part = target.querySelector?.("[data-centred]");
  if (!part) return;
  const frame = part.closest("[tabindex]");
  const [inner, outer] = [part, frame].map((each) => each.getBoundingClientRect());
  frame.scrollBy(inner.x - outer.x + (inner.width - outer.width) / 2, inner.y - outer.y + (inner.height - outer.height) / 2);
});

// A refusal says why in plain text. The page stays as it is, so nothing that was typed is lost.
for (const type of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(type, ({ detail: { xhr, requestConfig } }) => {
    const banner = document.getElementById("offline");
    if (xhr.getResponseHeader("Content-Type")?.startsWith("text/plain")) banner.textContent = xhr.responseText;
    banner.hidden = false;
    if (requestConfig.verb === "post") banner.scrollIntoView({ block: "nearest" });
  });
}

// Signing in again, in another tab, changes the token. The page's own tells a form that is sent twice.
document.addEventListener("htmx:configRequest", ({ detail: { parameters, headers } }) => {
  headers["Weir-Page"] = parameters.csrfmiddlewaretoken ?? "";
  const token = document.cookie.match(/(?:^|; )weir_csrf=(\w+)/)?.[1];
  if (token && parameters.csrfmiddlewaretoken) parameters.csrfmiddlewaretoken = token;
});

on("htmx:beforeSend", '[hx-indicator="#waiting"]', (sender, { target, detail: { xhr } }) => {
  if (target !== sender) return;
  const clock = document.querySelector("#waiting [data-seconds]");
  const started = Date.now();
  const show = () => (clock.textContent = clock.dataset.seconds.replace("#", Math.round((Date.now() - started) / 1000)));
  const timer = setInterval(show, 500);
  // Its answer replaces the form, and would lose what was typed meanwhile.
  sender.inert = sender.getAttribute("hx-target") === "#content";
  xhr.addEventListener("loadend", () => {
    clearInterval(timer);
    sender.inert = false;
  });
  show();
});

// A part that refreshes itself waits while one of its buttons is held down, or the click is lost.
document.addEventListener("htmx:confirm", (event) => {
  if (event.detail.triggeringEvent || !event.target.querySelector("button:active")) return;
  event.preventDefault();
  const resume = () => setTimeout(() => event.detail.issueRequest(), 100);
  document.addEventListener("pointerup", resume, { once: true });
});
