// Made-up inputs to try the engines on.

const CASES = [
  "adds_an_item",
  "removes_an_item",
  "merges_two_carts",
  "applies_a_coupon",
  "rejects_an_expired_coupon",
  "sums_an_empty_cart",
  "keeps_the_currency",
  "ships_free_over_the_limit",
];

export const TEST_RUN = {
  command: "cargo test",
  text: [
    ...["libc v0.2.170", "itoa v1.0.14", "memchr v2.7.4", "serde v1.0.218", "shop v0.3.0"].map(
      (name) => `   Compiling ${name}`,
    ),
    "    Finished `test` profile [unoptimized + debuginfo] target(s) in 8.41s",
    "",
    "running 9 tests",
    ...CASES.map((name) => `test cart::${name} ... ok`),
    "test cart::rounds_the_tax ... FAILED",
    "",
    "---- cart::rounds_the_tax stdout ----",
    "thread 'cart::rounds_the_tax' panicked at src/cart.rs:88:9:",
    "  left: 1999",
    " right: 2000",
    "",
    "test result: FAILED. 8 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out",
  ].join("\n"),
};

export const PROSE =
  "Hello! Could you please take a look at `src/cart.rs`? I would really like to know why the tax is " +
  "basically off by one cent, in order to fix it before the release. Thanks in advance!";

const orders = CASES.map((_, at) => ({
  id: 1040 + at,
  status: at % 3 ? "shipped" : "open",
  totalCents: 1999 + 350 * at,
}));

export const REQUEST = JSON.stringify(
  {
    model: "gpt-5",
    messages: [
      { role: "user", content: PROSE },
      {
        role: "assistant",
        tool_calls: [{ id: "call_1", type: "function", function: { name: "list_orders", arguments: "{}" } }],
      },
      { role: "tool", tool_call_id: "call_1", content: JSON.stringify(orders, null, 2) },
    ],
  },
  null,
  2,
);

export const FILTER_FILE = `schema_version = 1

[filters.deploy]
match_command = "^deploy"
strip_lines_matching = ["^uploading "]

[[tests.deploy]]
name = "drops uploads"
input = "uploading a.js\\nlive"
expected = "live"`;
