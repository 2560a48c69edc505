// The server draws every screen. These modules send changes, and add what HTML cannot do.
import "./boxes.js";
import "./dropping.js";
import "./jobs.js";
import "./loading.js";
import "./ticking.js";
import "./viewer.js";
import { announceScreen } from "./screen.js";

announceScreen();
