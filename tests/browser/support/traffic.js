// Made-up conversations of a coding agent, and settings that fill every page.

const lines = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join("\n");

export const user = (content) => [{ role: "user", content }];
export const POLITE = user(
  "Could you please explain how the cache works? I would really like to know why it misses.",
);

export function ran(command, content, id = "call_1") {
  const call = { id, type: "function", function: { name: "bash", arguments: JSON.stringify({ command }) } };
  return [
    { role: "assistant", tool_calls: [call] },
    { role: "tool", tool_call_id: id, content },
  ];
}

export const buildLog = (crates) =>
  `${lines(crates, (at) => `   Compiling part-${at} v1.${at}.0`)}\n    Finished \`dev\` profile [unoptimized] target(s) in 9.1s`;
export const BUILD = ran("cargo build", buildLog(40));

export const source = (name, size) =>
  lines(size, (at) => `pub fn ${name}_${at}(cart: &Cart) -> Cents { cart.total() * ${at * 7 + 3} / 100 }`);

/** Each turn's request, for a conversation that `seed` decides. */
export function conversation(seed) {
  const size = 150 + ((seed * 37) % 60);
  const orders = Array.from({ length: 25 }, (_, at) => ({
    id: seed * 100 + at,
    status: at % 3 ? "shipped" : "open",
    total: at * 35,
  }));
  const steps = [
    ["cat src/cart.rs", source("cart", size * 2)],
    ["cargo build", buildLog(size >> 1)],
    ["cat src/tax.rs", source("tax", size)],
    ["curl localhost:3000/orders", JSON.stringify(orders, null, 2)],
    ["cat src/coupon.rs", source("coupon", size >> 1)],
    [
      "cargo test",
      `running 40 tests\n${lines(40, (at) => `test cart::case_${at} ... ok`)}\n\ntest result: ok. 40 passed; 0 failed`,
    ],
  ];
  const opening = user(
    `Could you please take a look at ticket ${seed}? I would really like to know why the tax is off by a cent.`,
  );
  const turns = steps.map(([command, output], at) => ran(command, output, `call_${at}`));
  return turns.map((_, at) => [...opening, ...turns.slice(0, at + 1).flat()]);
}

export async function furnish(gateway) {
  const pipeline = [
    { engine: "rtk", intensity: "standard" },
    { engine: "safe" },
    { engine: "caveman", intensity: "full" },
  ];
  await gateway.api("POST", "context/combos", {
    id: "agent",
    name: "coding-agent",
    description: "For long sessions with many builds.",
    pipeline,
  });
  for (const name of ["primary", "backup"])
    await gateway.api("PUT", `upstreams/${name}`, { baseUrl: `${gateway.provider.url}/${name}` });
  await gateway.api("PUT", "combos/daily", {
    targets: ["primary/claude-sonnet-4-6", "backup/gpt-5"],
    compressionComboId: "agent",
  });
  await gateway.api("PUT", "combos/review", { targets: ["primary/claude-opus-4-6"], compressionMode: "rtk" });
  await gateway.api("PUT", "settings/gateway", { prices: { "local-*": { input: 0.2, output: 0.6 } } });
  await gateway.api("POST", "keys", { name: "build server", scopes: ["proxy", "read"] });
}
