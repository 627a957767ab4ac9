// The scripts of every page, each after those that it imports. They are served as one: see kandev/web/scripts.py.
import "./morph.js";
import "./shell.js";
import "./storage.js";
import "./unsent.js";
import "./idempotency.js";
import "./steady.js";
import "./double-tap.js";
import "./stream.js";
import "./live.js";
