// The table of proxied requests, and the details of one.

import { button, dialog } from "./controls.js";
import { h } from "./dom.js";
import { clock, count, day, dollars, moment, percent, plural, sentence } from "./format.js";
import { basis, estimate, facts, table, tags } from "./layout.js";
import { modeName, sourceName } from "./words.js";

/** @param {Proxied} request */
export const failed = ({ status }) => status < 200 || status >= 300;

/** @param {Proxied} request */
const bill = ({ cost }) => cost && Object.values(cost).reduce((sum, part) => sum + part, 0);

/** @param {Proxied} request */
const whyUnchanged = ({ heldOut, reason }) =>
  heldOut ? "Held out for comparison" : reason && sentence(reason);

/** @param {Proxied} request */
function details(request) {
  const { usage, contextBudget: budget } = request;
  const engines = request.engineBreakdown.map((part) => [
    part.engine,
    estimate(count(part.originalTokens - part.compressedTokens)),
    tags([...part.techniquesUsed, ...part.rulesApplied]),
  ]);
  dialog(
    request.model ?? "Request",
    facts([
      ["Time", moment(request.timestamp)],
      ["Upstream", `${request.upstream}, status ${request.status}${request.complete ? "" : ", cut short"}`],
      [
        "Routing combo",
        request.routingCombo && `${request.routingCombo}, ${plural(request.attempts, "attempt")}`,
      ],
      ["Format", request.format],
      ["Mode", modeName(request.mode)],
      ["Chosen by", sentence(sourceName(request.source))],
      ["Compression combo", request.compressionComboId],
      ["Left unchanged", whyUnchanged(request)],
      ["History kept", request.historyKept],
      ["Recovery", request.recovery?.action],
      ["Context budget", budget && `${budget.fit ? "Within" : "Over"} ${plural(budget.target, "token")}`],
      ["Warnings", request.validationWarnings.join("; ")],
      ["Time taken", `${request.durationMs.toFixed(1)} ms`],
    ]),
    h("h3", {}, basis("measured")),
    usage
      ? facts([
          [
            "Input tokens",
            `${count(usage.inputTokens)} new, ${count(usage.cacheReadTokens)} read from cache, ${count(usage.cacheWriteTokens)} written to it`,
          ],
          ["Output tokens", count(usage.outputTokens)],
          ["Bill", request.cost ? dollars(bill(request)) : "This model has no price"],
        ])
      : h("p", "muted", "The provider reported no usage."),
    h("h3", {}, basis("estimated")),
    facts([
      ["Tokens", estimate(`${count(request.originalTokens)} → ${count(request.compressedTokens)}`)],
      ["Money saved", estimate(dollars(request.estimatedSavedUsd))],
    ]),
    engines.length > 0 && table(["Engine", "#Tokens saved", "Techniques and rules"], engines),
  );
}

/** @param {Proxied} request */
function work(request) {
  const [why, more] = [whyUnchanged(request), request.techniquesUsed.length - 2];
  return h(
    "span",
    "tags",
    failed(request) && h("span", "tag bad", `Status ${request.status}`),
    request.countOnly && h("span", "tag", "Token count only"),
    why
      ? h("span", "muted", why)
      : [tags(request.techniquesUsed.slice(0, 2)), more > 0 && h("span", "muted", `+${more}`)],
  );
}

/** @param {Proxied[]} requests */
export const requestTable = (requests) =>
  table(
    ["Time", "Model", "Plan", "What was done", "#Tokens saved", "#Billed"],
    requests.map((request) => [
      h(
        "span",
        "muted nowrap",
        (day(request.timestamp) === day(Date.now()) ? clock : moment)(request.timestamp),
      ),
      button(request.model ?? "Unknown model", () => details(request), "link clip"),
      h(
        "span",
        "nowrap",
        modeName(request.mode),
        h("span", "muted", ` · ${request.heldOut ? "holdout" : sourceName(request.source)}`),
      ),
      work(request),
      request.reason || request.countOnly || failed(request)
        ? "–"
        : estimate(percent(request.savingsPercent)),
      dollars(bill(request)),
    ]),
  );
