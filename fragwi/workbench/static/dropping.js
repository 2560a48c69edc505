// Files that are dropped or chosen for a case, and pages that are dragged between its trays.
import { ask, refresh, say, send } from "./screen.js";

const PAGES = "application/x-fragwi-pages";
const CLUTTER = /(^|\/)(\.|thumbs\.db$|desktop\.ini$|__macosx\/)/i;
const board = () => document.querySelector(".board");
const counted = (count, thing) => `${count} ${thing}${count === 1 ? "" : "s"}`;
const isLayout = (name) => /\.xml$/i.test(name);
let uploads = Promise.resolve();

// Where things go. For a new writer, `writer` is what has been typed, and may be empty.
function placeOf(element) {
  const tray = element.closest("[data-tray]");
  const typed = tray?.querySelector("#new-writer")?.value.trim();
  return { tray: tray?.dataset.tray ?? "unsorted", writer: typed ?? tray?.dataset.writer ?? "" };
}

const lacksName = ({ tray, writer }) => tray === "known" && !writer;

async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ file, name: entry.fullPath.slice(1) || file.name }];
  }
  const [reader, files] = [entry.createReader(), []];
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const each of some) files.push(...(await filesIn(each)));
  }
  return files;
}

const named = (files) => [...files].map((file) => ({ file, name: file.name }));

async function upload(files, place) {
  const { upload: address, limit } = board().dataset;
  const bar = document.getElementById("sending");
  const [stop, problems] = [new AbortController(), []];
  const outcomes = { added: 0, repeated: 0, unreadable: 0, layout: 0 };
  const stems = new Map(); // a page that is saved under another name takes its layout file along
  let [added, nameless] = [0, false];
  files = files.filter(({ name }) => !CLUTTER.test(name));
  files.sort((a, b) => isLayout(a.name) - isLayout(b.name) || a.name.localeCompare(b.name, undefined, { numeric: true }));
  bar.querySelector("button").onclick = () => stop.abort();
  bar.hidden = false;
  for (const [done, { file, name }] of files.entries()) {
    bar.querySelector("span").textContent = `Adding ${name}: ${done + 1} of ${files.length}`;
    Object.assign(bar.querySelector("progress"), { max: files.length, value: done });
    // Without a typed name, a writer is called after the folder that holds the file.
    const own = lacksName(place) ? { ...place, writer: name.split("/").at(-2) ?? "" } : place;
    nameless ||= lacksName(own);
    const stem = name.replace(/(\.(page|alto))?\.[^./]*$/, "");
    const saved = isLayout(name) && stems.has(stem) ? stem.replace(/[^/]*$/, () => stems.get(stem)) + name.slice(stem.length) : name;
    const query = new URLSearchParams({ name: saved, ...(lacksName(own) ? { tray: "unsorted" } : own) });
    try {
      if (file.size > limit) throw new Error(`It is larger than the limit of ${limit / 1e6} MB.`);
      const options = { method: "POST", body: file, signal: stop.signal };
      const answer = await (await ask(`${address}?${query}`, options)).json();
      added += answer.added;
      outcomes[answer.outcome]++;
      if (answer.outcome !== "layout") stems.set(stem, answer.stem);
    } catch (error) {
      if (stop.signal.aborted) break;
      problems.push(`${name} was not added. ${error.message}`);
    }
  }
  bar.hidden = true;
  if (outcomes.repeated) problems.push(`Already in the case, and not moved: ${counted(outcomes.repeated, "file")}.`);
  if (outcomes.unreadable) problems.push(`${counted(outcomes.unreadable, "file")} cannot be read: see the cause under “To sort”.`);
  if (nameless && added) problems.push("No name was typed, so they wait under “To sort”.");
  const layouts = outcomes.layout ? ` and ${counted(outcomes.layout, "layout file")}` : "";
  // A name that has been used is cleared. One that was typed meanwhile, for the next writer, stays.
  const typed = document.getElementById("new-writer");
  if (added && typed.value.trim() === place.writer) typed.value = "";
  await refresh({ typed: true });
  say([`Added ${counted(added, "page")}${layouts}.`, ...problems].join(" "), problems.length > 0);
}

function queue(files, place) {
  uploads = uploads.then(async () => upload(await files, place)).catch((error) => say(error.message, true));
}

function askForName() {
  say("Type the writer's name first.", true);
  document.getElementById("new-writer").focus();
}

document.addEventListener("click", (event) => {
  if (!event.target.matches("[type=file]") || !lacksName(placeOf(event.target))) return;
  event.preventDefault();
  askForName();
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[type=file]")) queue(named(target.files), placeOf(target));
});

// The files that are still waiting would be lost.
addEventListener("beforeunload", (event) => document.getElementById("sending").hidden || event.preventDefault());

document.addEventListener("dragstart", (event) => {
  const tick = event.target.closest?.(".card")?.querySelector("input");
  if (!tick) return;
  const moving = tick.checked ? document.querySelectorAll(".card input:checked") : [tick];
  event.dataTransfer.setData(PAGES, [...moving].map((each) => each.value).join());
});

function highlight(tray) {
  for (const each of document.querySelectorAll("[data-tray]")) each.classList.toggle("target", each === tray);
}

// Everywhere, or the browser would leave the workbench to show the file.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  highlight(event.target.closest("[data-tray]"));
});
document.addEventListener("dragleave", () => highlight(null));

document.addEventListener("drop", (event) => {
  const { dataTransfer, target } = event;
  const keys = dataTransfer.getData(PAGES);
  if (!keys && !dataTransfer.files.length) return;
  event.preventDefault();
  highlight(null);
  if (!board()) return say("To add files to a case, drop them on its “Pages”. For an archive, choose “Add a folder”.", true);
  const place = placeOf(target);
  if (!keys) {
    const entries = [...dataTransfer.items].map((item) => item.webkitGetAsEntry());
    const found = entries.includes(null) ? [named(dataTransfer.files)] : entries.map(filesIn);
    queue(Promise.all(found).then((lists) => lists.flat()), place);
  } else if (lacksName(place)) askForName();
  else if (target.closest("[data-tray]")) {
    const pages = keys.split(",").map((key) => ["page", key]);
    send(board().dataset.move, new URLSearchParams([...Object.entries(place), ...pages]));
  }
});
