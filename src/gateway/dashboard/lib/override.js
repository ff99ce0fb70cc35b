// A routing combo's mode override, which two pages show.

import { MODE_CHOICES } from "./words.js";

/** @type {Choice[]} */
export const OVERRIDES = [["default", "No override"], ...MODE_CHOICES];

/** @param {RoutingCombo} route */
export function overrideOf({ compressionOverride: first, compressionMode: second }) {
  const modes = [typeof first === "string" ? first : first?.mode, second].map((mode) => mode?.toLowerCase());
  return modes.find((mode) => mode && mode !== "default") ?? "default";
}

/**
 * The change that sets the override. `compressionOverride` outranks it, so its mode goes.
 * @param {RoutingCombo} route
 * @param {string} mode
 */
export function withOverride({ compressionOverride: first }, mode) {
  return {
    compressionMode: mode,
    compressionOverride: first && typeof first === "object" ? { ...first, mode: undefined } : null,
  };
}
