// A Chat Completions server on loopback. It counts three characters as a token, and caches prefixes.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export async function startProvider() {
  const [received, billed, cached] = [[], [], new Set()];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    received.push({ path: request.url, body });
    response.setHeader("content-type", "application/json");
    if (body.model === "overloaded") return response.writeHead(503).end('{"error":{"message":"overloaded"}}');
    let [prefix, hit] = [body.model, 0];
    for (const message of body.messages) {
      prefix += JSON.stringify(message);
      if (cached.has(prefix)) hit = prefix.length;
    }
    cached.add(prefix);
    const usage = {
      prompt_tokens: Math.floor(prefix.length / 3),
      completion_tokens: 120,
      prompt_tokens_details: { cached_tokens: Math.floor(hit / 3) },
    };
    billed.push(usage);
    response.end(
      JSON.stringify({
        model: body.model,
        choices: [{ message: { role: "assistant", content: "Done." } }],
        usage,
      }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    received,
    billed,
    stop: () => server.close().closeAllConnections(),
  };
}
