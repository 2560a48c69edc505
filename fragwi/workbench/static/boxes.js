// Boxes on a page: those to use and to leave out, which are saved, and the one to search for.
import { loadWithin, piece } from "./loading.js";
import { send } from "./screen.js";
import { ARROWS, follow, setAttributes } from "./viewer.js";

const LABELS = { use: "Use", omit: "Leave out", find: "Find" };
const SMALLEST = 8; // screen pixels: less is a click
const make = (tag, values = {}) =>
  setAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), values);

let viewer;
let boxes = []; // each has a `kind`, its `edges` (left, top, right, bottom) and its `shape`
let unsaved = 0;
let keyed; // the box that a held key is changing

const sized = ([left, top, right, bottom]) => [left, top, right - left, bottom - top];

function within([x0, y0, x1, y1]) {
  const [, , width, height] = viewer.box.map(Math.round);
  const clamp = (value, least, most) => Math.min(Math.max(Math.round(value), least), most);
  const [left, top] = [clamp(Math.min(x0, x1), 0, width - 1), clamp(Math.min(y0, y1), 0, height - 1)];
  return [left, top, clamp(Math.max(x0, x1), left + 1, width), clamp(Math.max(y0, y1), top + 1, height)];
}

function put(box, edges) {
  box.edges = within(edges);
  const [x, y, width, height] = sized(box.edges);
  const [rect, text, corner, cross] = box.shape.children;
  setAttributes(rect, { x, y, width, height });
  setAttributes(text, { x, y });
  setAttributes(corner, { cx: x + width, cy: y + height });
  setAttributes(cross, { x: x + width, y });
  box.shape.setAttribute("aria-label", `${LABELS[box.kind]}: ${width} by ${height} at ${x}, ${y}`);
}

function add(kind, edges) {
  if (kind === "find") boxes.filter((box) => box.kind === kind).forEach(drop);
  const id = `box-${kind}-${boxes.filter((box) => box.kind === kind).length}`;
  const box = { kind, shape: make("g", { id, class: `box ${kind}`, tabindex: 0, role: "group" }) };
  const [text, cross] = [make("text", { dx: "0.3em", dy: "1.1em" }), make("text", { class: "cross", dx: "-1.1em", dy: "1.1em" })];
  [text.textContent, cross.textContent] = [LABELS[kind], "✕"];
  box.shape.append(make("rect"), text, make("circle"), cross);
  viewer.svg.querySelector("g").append(box.shape);
  boxes.push(box);
  put(box, edges);
  return box;
}

function drop(box) {
  if (document.activeElement === box.shape) viewer.svg.focus();
  box.shape.remove();
  boxes = boxes.filter((each) => each !== box);
}

async function search(edges) {
  const panel = document.getElementById("like");
  const address = panel.dataset.search + (edges ? `?box=${sized(edges)}` : "");
  Object.assign(panel, { hidden: false, textContent: "Searching…", address });
  panel.scrollIntoView();
  const nodes = await piece(address);
  if (panel.address !== address) return;
  panel.replaceChildren(...nodes);
  loadWithin(panel);
}

function endSearch() {
  document.getElementById("like").hidden = true;
  boxes.filter((box) => box.kind === "find").forEach(drop);
}

async function changed(box) {
  if (box.kind === "find") return boxes.includes(box) ? search(box.edges) : endSearch();
  const cell = (kind) => [kind, boxes.filter((each) => each.kind === kind).map((each) => sized(each.edges)).join("; ")];
  unsaved++;
  await send(document.getElementById("boxes").action, new URLSearchParams(["use", "omit"].map(cell)));
  unsaved--;
  showSaved();
}

// What the server holds, unless the user is ahead of it.
function showSaved() {
  if (unsaved || keyed) return;
  const focused = document.activeElement.id;
  boxes.filter((box) => box.kind !== "find").forEach(drop);
  for (const [kind, own] of Object.entries(JSON.parse(viewer.frame.dataset.boxes))) {
    for (const [left, top, width, height] of own) add(kind, [left, top, left + width, top + height]);
  }
  document.getElementById(focused)?.focus({ preventScroll: true });
}

const boxAt = (target) => boxes.find((box) => box.shape.contains(target));

function onPointer(start) {
  let box = boxAt(start.target);
  if (start.button !== 0 || (!box && viewer.tool === "pan")) return;
  if (start.target.matches(".cross")) return drop(box), changed(box);
  const from = viewer.pointOf(start);
  const before = box?.edges ?? [from.x, from.y, from.x, from.y];
  const whole = box && !start.target.matches("circle");
  let moved = false;
  const move = (event) => {
    const to = viewer.pointOf(event);
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    if (!moved && Math.hypot(dx, dy) * viewer.scale < SMALLEST) return;
    moved = true;
    box ??= add(viewer.tool, before);
    put(box, before.map((edge, side) => edge + (whole || side > 1 ? [dx, dy][side % 2] : 0)));
  };
  unsaved++;
  follow(viewer.svg, start, move, () => {
    unsaved--;
    box?.shape.focus({ preventScroll: true });
    if (moved) changed(box);
  });
}

function onKey(event) {
  let box = boxAt(event.target);
  if (event.key === "Enter" && !box && viewer.tool !== "pan") {
    const [x, y, width, height] = viewer.seen;
    box = add(viewer.tool, [x + 0.35 * width, y + 0.4 * height, x + 0.65 * width, y + 0.6 * height]);
    box.shape.focus({ preventScroll: true });
  } else if (box && ARROWS[event.key]) {
    const shift = (side) => (event.shiftKey && side < 2 ? 0 : (ARROWS[event.key][side % 2] * 10) / viewer.scale);
    put(box, box.edges.map((edge, side) => edge + shift(side)));
  } else if (box && ["Delete", "Backspace"].includes(event.key)) drop(box);
  else return;
  event.preventDefault();
  // A held key is one change, saved when it is let go.
  keyed = box;
}

function onKeyUp() {
  const box = keyed;
  keyed = null;
  if (box) changed(box);
}

document.addEventListener("viewer", ({ detail }) => {
  if (!detail.frame.dataset.boxes) return;
  if (viewer !== detail) {
    [viewer, boxes] = [detail, []];
    viewer.svg.addEventListener("pointerdown", onPointer);
    viewer.svg.addEventListener("keydown", onKey);
  }
  showSaved();
});

document.addEventListener("keyup", onKeyUp);

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-search-end], [data-search-page]")) endSearch();
  if (target.matches("[data-search-page]")) search(null);
});
