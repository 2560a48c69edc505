// Fetch pictures and slow parts of a screen as they come into view, a few at a time.
import { ask, onScreen, parsed } from "./screen.js";

const AT_ONCE = 2; // a browser has six connections, and a click must never wait for one
const KEPT = 400;
const pictures = new Map();
const waiting = new Set();
let busy = 0;

// Its `url` in memory, and the `box` that it covers on the page.
export function picture(address) {
  if (!pictures.has(address)) {
    const loading = ask(address).then(async (response) => ({
      url: URL.createObjectURL(await response.blob()),
      box: response.headers.get("X-Box").split(" ").map(Number),
    }));
    loading.catch(() => pictures.delete(address));
    pictures.set(address, loading);
    if (pictures.size > KEPT) {
      const [[oldest, dropped]] = pictures;
      pictures.delete(oldest);
      dropped.then(({ url }) => URL.revokeObjectURL(url));
    }
  }
  return pictures.get(address);
}

// As `picture`, and nothing else is begun until it has come.
export function urgentPicture(address) {
  busy += AT_ONCE;
  return picture(address).finally(() => ((busy -= AT_ONCE), next()));
}

// The nodes of a piece of HTML from the server, or a paragraph that says why there is none.
export async function piece(address) {
  try {
    return [...(await parsed(await ask(address))).body.childNodes];
  } catch (error) {
    return [Object.assign(document.createElement("p"), { className: "caution", textContent: error.message })];
  }
}

async function fill(element) {
  const { picture: address, load } = element.dataset;
  if (load) return element.replaceChildren(...(await piece(load)));
  try {
    const { url } = await picture(address);
    element.replaceChildren(Object.assign(new Image(), { src: url, alt: "", draggable: false }));
  } catch (error) {
    element.textContent = error.message;
    element.classList.add("problem");
  }
}

function next() {
  for (const element of waiting) {
    if (busy >= AT_ONCE) return;
    waiting.delete(element);
    observer.unobserve(element);
    busy++;
    fill(element).finally(() => (busy--, next()));
  }
}

const observer = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) waiting[isIntersecting ? "add" : "delete"](target);
    next();
  },
  { rootMargin: "300px" },
);

export function loadWithin(root) {
  for (const element of root.querySelectorAll("[data-picture]:empty, [data-load]")) {
    if (pictures.has(element.dataset.picture)) fill(element);
    else observer.observe(element);
  }
}

onScreen(() => {
  observer.disconnect();
  waiting.clear();
  loadWithin(document);
});
