// Usage: node main.js PROTO_FOLDER OUTPUT_FOLDER
//
// Writes all of the library that follows from the protos: types, codecs and a method for each RPC.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { callsFile } from "./calls";
import { codecsFile } from "./codecs";
import { loadSchema } from "./schema";
import { typesFile } from "./types";

const [protos, output] = process.argv.slice(2);
const schema = loadSchema(protos);
const files = { types: typesFile(schema), codecs: codecsFile(schema), calls: callsFile(schema) };

mkdirSync(output, { recursive: true });
for (const [name, text] of Object.entries(files)) {
  writeFileSync(
    join(output, `${name}.ts`),
    `// Generated from the protos. Do not edit.\n${text}\n`,
  );
}
