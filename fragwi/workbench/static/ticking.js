// Ticked pages or hands: their count, and Shift to tick a run.
import { onScreen } from "./screen.js";

const ticks = () => [...document.querySelectorAll("input[type=checkbox][form=ticked]")];
let last;

function count() {
  const bar = document.getElementById("ticked");
  if (!bar) return;
  const ticked = ticks().filter((tick) => tick.checked).length;
  bar.hidden = !ticked;
  bar.querySelector("output").textContent = `${ticked} ticked`;
}

document.addEventListener("click", ({ target, shiftKey }) => {
  const all = ticks();
  if (!all.includes(target)) return;
  if (shiftKey && all.includes(last)) {
    const [from, to] = [all.indexOf(last), all.indexOf(target)].sort((a, b) => a - b);
    for (const tick of all.slice(from, to + 1)) tick.checked = target.checked;
  }
  last = target;
  count();
});

// Enter on a tick leads to the actions, which may lie many stops of Tab away.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !ticks().includes(event.target)) return;
  event.preventDefault();
  event.target.checked = true;
  count();
  document.querySelector("#ticked :is(input, button)").focus();
});

document.addEventListener("reset", () => setTimeout(count));
onScreen(count);
