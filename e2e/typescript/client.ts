// What a product that embeds feedlatch does for a customer, through a client that
// is generated from docs/openapi.json. TestTypeScriptClient gives it a daemon.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import createClient, { type Client } from "openapi-fetch";
import type { paths, webhooks } from "./generated/api.js";

type Payload = webhooks[keyof Omit<webhooks, "slashfeed" | "miniflux">]["post"]["requestBody"]["content"]["application/json"];

const [baseUrl, feedUrl] = process.argv.slice(2);
assert(baseUrl && feedUrl && process.env.FEEDLATCH_API_KEY);

function connect(key: string): Client<paths> {
  return createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } });
}

async function data<T>(call: Promise<{ data?: T; error?: unknown }>): Promise<T> {
  const reply = await call;
  assert(reply.data !== undefined, JSON.stringify(reply.error));
  return reply.data;
}

const admin = connect(process.env.FEEDLATCH_API_KEY);
await data(admin.POST("/v1/users", { body: { name: "ann" } }));
const { key } = await data(admin.POST("/v1/keys", { params: { header: { "Feedlatch-User": "ann" } } }));
const ann = connect(key);

const { promise: arrival, resolve: arrive } = deferred<Payload>();
const receiver = createServer(async (request, response) => {
  const payload = (await json(request)) as Payload;
  response.end(() => arrive(payload));
}).listen(0, "127.0.0.1");
await once(receiver, "listening");
const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`;

const params = { header: { "Idempotency-Key": crypto.randomUUID() } };
const addWebhook = () => ann.POST("/v1/webhooks", { params, body: { name: "app", url, events: ["item.created"] } });
const added = await data(addWebhook());
const repeated = await addWebhook();
assert.equal(repeated.response.headers.get("Idempotency-Replayed"), "true");
assert.equal(repeated.data?.secret, added.secret);

const edit = { params: { path: { webhook: "app" }, header: { "If-Match": added.etag } } };
await data(ann.PATCH("/v1/webhooks/{webhook}", { ...edit, body: { exclude: ["sponsored"] } }));
const stale = await ann.PATCH("/v1/webhooks/{webhook}", { ...edit, body: { exclude: null } });
assert.equal(stale.error?.error.code, "precondition_failed");

await data(ann.POST("/v1/feeds", { body: { url: feedUrl, backfill: 1 } }));
const payload = await arrival;
assert(payload.type === "item.created");
assert.equal(payload.data.item.title, "First post");
const items = await data(ann.GET("/v1/items"));
assert.deepEqual(items.data[0]?.data.item, payload.data.item);

const user = await data(admin.PATCH("/v1/users/{user}", { params: { path: { user: "ann" } }, body: { quota: { maxFeeds: 1 } } }));
assert.equal(user.usage.feeds, user.quota?.maxFeeds);
const refused = await ann.POST("/v1/feeds", { body: { url: `${feedUrl}?second` } });
assert.equal(refused.error?.error.code, "quota_exceeded");

receiver.close();
receiver.closeAllConnections();

function deferred<T>(): { promise: Promise<T>; resolve: (value: T) => void } {
  let resolve!: (value: T) => void;
  return { promise: new Promise<T>((r) => (resolve = r)), resolve };
}

// This is never called. Each line must fail to type-check.
export function mistakes(): void {
  // @ts-expect-error: the body is required
  void ann.POST("/v1/feeds", {});
  // @ts-expect-error: there is no such format
  void ann.POST("/v1/webhooks", { body: { url, format: "slakc" } });
  // @ts-expect-error: there is no such status
  void ann.GET("/v1/deliveries", { params: { query: { status: "lost" } } });
}
