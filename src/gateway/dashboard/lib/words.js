// What the API's names mean.

import { sentence } from "./format.js";

/** @type {Record<string, string>} */
export const MODES = {
  off: "Requests go on unchanged.",
  safe: "Removes only what the model can do without or has already seen.",
  lite: "Safe, and tidies whitespace and repeated messages.",
  standard: "Safe, and shortens prose and long output with Caveman.",
  rtk: "Safe, and filters command output with RTK.",
  stacked: "RTK, then Caveman, and ages superseded results.",
  balanced: "RTK, and ages all old history but the text of files.",
  aggressive: "RTK, and ages old history in rare steps.",
  ultra: "Ages history hard and prunes old turns. Loses the most.",
};

/** @type {Record<string, string>} */
const SOURCES = {
  "request-header": "request header",
  "routing-override": "routing combo",
  "active-profile": "active profile",
  off: "switched off",
};

/** @param {string} source */
export const sourceName = (source) => SOURCES[source] ?? source;

/** @param {string} mode */
export const modeName = (mode) => (mode === "rtk" ? "RTK" : sentence(mode));

/** @param {string[]} values @returns {Choice[]} */
export const choices = (values) => values.map((value) => [value, modeName(value)]);

export const MODE_CHOICES = choices(Object.keys(MODES));
export const LEVELS = choices(["lite", "full", "ultra"]);
export const RTK_LEVELS = choices(["minimal", "standard", "aggressive"]);
