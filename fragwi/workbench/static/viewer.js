// A page that zooms and pans, with one layer over it. Its units are the original page's pixels.
import { urgentPicture } from "./loading.js";
import { onScreen } from "./screen.js";

const MOST_ZOOM = 6; // screen pixels to one of the page's
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function setAttributes(element, values) {
  for (const [name, value] of Object.entries(values)) element.setAttribute(name, value);
  return element;
}

// Calls `move` with each pointer event until the button is let go, and then `end`.
export function follow(element, start, move, end = () => {}) {
  const dragging = new AbortController();
  const { signal } = dragging;
  element.setPointerCapture(start.pointerId);
  element.addEventListener("pointermove", move, { signal });
  element.addEventListener("lostpointercapture", () => (dragging.abort(), end()), { signal });
}

class Viewer {
  constructor(stage) {
    this.stage = stage;
    this.svg = stage.querySelector("svg");
    this.status = stage.querySelector("p");
    this.ready = this.place(".scan", stage.dataset.keep, "Opening the page…").then((box) => {
      if (!box) return;
      this.box = box;
      this.fit(stage.dataset.start);
      this.listen();
    });
  }

  get frame() {
    return this.stage.closest(".viewer");
  }

  get tool() {
    return this.frame.querySelector("[name=tool]:checked")?.value ?? "pan";
  }

  async place(selector, address, meanwhile) {
    const image = this.svg.querySelector(selector);
    if (image.dataset.address === address) return;
    image.dataset.address = address;
    image.removeAttribute("href");
    this.status.textContent = address && meanwhile;
    if (!address) return;
    try {
      const { url, box } = await urgentPicture(address);
      if (image.dataset.address !== address) return;
      const [x, y, width, height] = box;
      setAttributes(image, { href: url, x, y, width, height, preserveAspectRatio: "none" });
      this.status.textContent = "";
      return box;
    } catch (error) {
      if (image.dataset.address === address) this.status.textContent = error.message;
    }
  }

  async update() {
    await this.ready;
    if (!this.box || !this.stage.isConnected) return;
    this.stage.dataset.tool = this.tool;
    const shown = this.frame.querySelector("[name=show]:checked");
    this.place(".layer", shown?.dataset.layer ?? "", "Working it out…");
    for (const turn of document.querySelectorAll("[data-turn]")) turn.search = `?show=${shown.value}`;
    this.stage.dispatchEvent(new CustomEvent("viewer", { bubbles: true, detail: this }));
  }

  get fitting() {
    return 0.97 * Math.min(this.svg.clientWidth / this.box[2], this.svg.clientHeight / this.box[3]);
  }

  // The "whole" page, or its "width" from the top of the writing that matters.
  fit(part = "whole") {
    const [left, top, width, height] = this.box;
    const scale = part === "width" ? this.svg.clientWidth / width : this.fitting;
    const seen = Math.min(height, this.svg.clientHeight / scale);
    const skipped = Math.min(Math.max(this.stage.dataset.top - top - seen / 4, 0), height - seen);
    this.show(left + width / 2, top + skipped + seen / 2, scale);
    this.fitted = part;
  }

  // With (x, y) in the middle.
  show(x, y, scale) {
    const [left, top, width, height] = this.box;
    this.x = Math.min(Math.max(x, left), left + width);
    this.y = Math.min(Math.max(y, top), top + height);
    Object.assign(this, { scale, fitted: false });
    this.svg.setAttribute("viewBox", this.seen.join(" "));
    this.svg.style.setProperty("--unit", 1 / scale);
  }

  get seen() {
    const [width, height] = [this.svg.clientWidth / this.scale, this.svg.clientHeight / this.scale];
    return [this.x - width / 2, this.y - height / 2, width, height];
  }

  // The point `about` stays where it is.
  zoom(factor, about = this) {
    if (!factor) return this.fit();
    const scale = Math.max(Math.min(this.scale * factor, MOST_ZOOM), this.fitting / 2);
    const kept = this.scale / scale;
    this.show(about.x + (this.x - about.x) * kept, about.y + (this.y - about.y) * kept, scale);
  }

  pointOf({ clientX, clientY }) {
    return new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
  }

  listen() {
    const { svg } = this;
    new ResizeObserver(() => {
      if (svg.clientWidth) this.fitted ? this.fit(this.fitted) : this.show(this.x, this.y, this.scale);
    }).observe(this.stage);
    svg.addEventListener("wheel", (event) => {
      event.preventDefault();
      const speed = event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002; // a pinch sets ctrlKey
      this.zoom(Math.exp(-event.deltaY * speed), this.pointOf(event));
    });
    svg.addEventListener("pointerdown", (start) => {
      if (start.target.closest(".box") || (this.tool !== "pan" && start.button === 0)) return;
      const held = this.pointOf(start);
      follow(svg, start, (event) => {
        const now = this.pointOf(event);
        this.show(this.x + held.x - now.x, this.y + held.y - now.y, this.scale);
      });
    });
    svg.addEventListener("keydown", (event) => {
      const factor = { "+": 1.43, "=": 1.43, "-": 0.7, 0: 0 }[event.key];
      const [arrow, step] = [event.target === svg && ARROWS[event.key], 60 / this.scale];
      if (event.ctrlKey || event.metaKey || event.altKey || (!arrow && factor === undefined)) return;
      event.preventDefault();
      if (arrow) this.show(this.x + arrow[0] * step, this.y + arrow[1] * step, this.scale);
      else this.zoom(factor);
    });
  }
}

const viewers = new WeakMap();

function viewerIn(frame) {
  const stage = frame.querySelector(".stage");
  if (!viewers.has(stage)) viewers.set(stage, new Viewer(stage));
  return viewers.get(stage);
}

document.addEventListener("change", ({ target }) => {
  if (target.closest(".viewer")) viewerIn(target.closest(".viewer")).update();
});

document.addEventListener("click", ({ target }) => {
  const viewer = target.dataset.zoom && viewerIn(target.closest(".viewer"));
  if (viewer?.box) viewer.zoom(Number(target.dataset.zoom));
});

onScreen(() => document.querySelectorAll(".viewer").forEach((frame) => viewerIn(frame).update()));
