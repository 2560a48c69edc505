// Follow the jobs that are running, and draw the screen again when one ends.
import { ask, onScreen, parsed, refresh, say } from "./screen.js";

const running = (root) => [...root.querySelectorAll("[data-running]:not([data-running=''])")];
const titles = (jobs) => jobs.map((job) => job.dataset.running).join();
let timer;

function watch() {
  clearTimeout(timer);
  if (running(document).length) timer = setTimeout(look, 300);
}

async function look() {
  try {
    const now = running(await parsed(await ask(document.body.dataset.jobs)));
    const shown = running(document);
    if (titles(now) !== titles(shown)) return await refresh({ typed: true });
    // The button stays, or a click or the focus on it would be lost.
    shown.forEach((job, place) => {
      for (const part of ["span", "progress"]) {
        const [old, fresh] = [job, now[place]].map((each) => each.querySelector(part));
        if (!old.isEqualNode(fresh)) old.replaceWith(fresh);
      }
    });
    watch();
  } catch (error) {
    say(error.message, true);
  }
}

onScreen(watch);
