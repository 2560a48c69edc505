// Send a change, say what came of it, and draw the screen again in place.

const GONE = "The workbench does not answer. Start it again: your work is saved.";
const message = document.getElementById("message");
let fading;
let latest = 0;

export function say(text, failed = false) {
  message.textContent = text;
  message.className = failed ? "failed" : "";
  clearTimeout(fading);
  if (!failed) fading = setTimeout(() => (message.textContent = ""), 5000);
}

// The response, or an error whose message is the server's sentence.
export async function ask(address, options) {
  const response = await fetch(address, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(GONE);
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({ error: GONE }));
  throw new Error(answer.error);
}

export const parsed = async (response) =>
  new DOMParser().parseFromString(await response.text(), "text/html");

export const onScreen = (listener) => document.addEventListener("screen", listener);
export const announceScreen = () => document.dispatchEvent(new Event("screen"));

// With `typed`, what the user has typed or ticked stays. A viewer keeps its zoom in any case.
export async function refresh({ typed = false } = {}) {
  const turn = ++latest;
  const response = await fetch(location.href, { headers: { Accept: "text/html" } });
  const fresh = await parsed(response);
  if (turn !== latest) return;
  if (response.redirected) history.replaceState(null, "", response.url);
  const [main, focused] = [document.querySelector("main"), document.activeElement];
  const scrolled = main.querySelector("aside")?.scrollTop;
  for (const old of main.querySelectorAll("input[id], textarea[id]")) {
    const input = fresh.getElementById(old.id);
    if (!input || old.type === "file" || !(typed || old.type === "radio")) continue;
    Object.assign(input, { value: old.value, checked: old.checked });
  }
  for (const old of main.querySelectorAll("[data-keep]")) {
    const twin = fresh.getElementById(old.id);
    if (twin?.dataset.keep === old.dataset.keep) twin.replaceWith(old);
  }
  main.replaceWith(fresh.querySelector("main"));
  document.getElementById("jobs").replaceWith(fresh.getElementById("jobs"));
  document.querySelector("aside")?.scrollTo(0, scrolled);
  announceScreen();
  if (focused !== document.body && document.activeElement === document.body) {
    const again = document.getElementById(focused.id) ?? document.querySelector("main");
    again.focus({ preventScroll: true });
  }
}

// One at a time, so that changes arrive in the order in which they were made.
let sending = Promise.resolve();

export function send(address, body) {
  sending = sending.then(async () => {
    try {
      const answer = await (await ask(address, { method: "POST", body })).json();
      if (answer.go && new URL(answer.go, location).href !== location.href) {
        sessionStorage.message = answer.message;
        location.assign(answer.go);
        return;
      }
      await refresh();
      say(answer.message);
    } catch (error) {
      say(error.message, true);
    }
  });
  return sending;
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if ((submitter?.getAttribute("formmethod") ?? form.method) !== "post") return;
  event.preventDefault();
  if (submitter?.dataset.confirm && !confirm(submitter.dataset.confirm)) return;
  const address = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  send(address, new URLSearchParams(new FormData(form, submitter)));
});

document.addEventListener("click", (event) => {
  for (const open of document.querySelectorAll(".ask[open]")) open.open = open.contains(event.target);
  const link = event.target.closest("a[data-stay]");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  history.replaceState(null, "", link.href);
  refresh().catch(() => say(GONE, true));
});

// A form that is saved as it is filled in. The screen stays as it is, for the user is typing.
document.addEventListener("change", ({ target: { form } }) => {
  if (!form?.dataset.saves) return;
  form.querySelector("[data-changed]")?.removeAttribute("hidden");
  const options = { method: "POST", body: new URLSearchParams(new FormData(form)) };
  sending = sending.then(() => ask(form.dataset.saves, options)).catch((error) => say(error.message, true));
});

// A small form that opens under its button.
document.addEventListener(
  "toggle",
  ({ target }) => target.matches(".ask[open]") && target.querySelector("[required]")?.select(),
  true,
);

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.dataset.enter) {
    event.preventDefault();
    return document.getElementById(event.target.dataset.enter).click();
  }
  const open = event.target.closest(".ask[open]");
  if (open && event.key === "Escape") {
    open.open = false;
    open.querySelector("summary").focus();
  }
  if (event.target.matches("textarea, input:not([type=checkbox], [type=radio], [type=file])")) return;
  const undo = (event.ctrlKey || event.metaKey) && event.key === "z";
  const target = document.querySelector(`[aria-keyshortcuts="${undo ? "Control+Z" : CSS.escape(event.key)}"]`);
  if (!target) return;
  event.preventDefault();
  target.click();
});

say(sessionStorage.message ?? "");
sessionStorage.removeItem("message");
