// Prints the cases on standard input that the manual's Node.js verifier accepts.
import { json } from "node:stream/consumers";
import { verify, verifyBatch } from "./webhook.mjs";

for (const c of await json(process.stdin)) {
  if ((c.Batch ? verifyBatch : verify)(c.Secret, c.Header, Buffer.from(c.Body, "base64"))) console.log(c.Name);
}
