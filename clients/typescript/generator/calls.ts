// Writes a description of each RPC, and the classes that offer the RPCs as methods.
import type { Method, Service } from "protobufjs";

import { doc, inputNameOf, nameOf, requestOf, responseOf, type Schema } from "./schema";

/** The services whose calls are on the client itself. Each other is a property, such as `sets`. */
const TOP_LEVEL = ["LeaderboardService", "QueueService", "AdminService", "BatchService"];

const lowerFirst = (name: string): string => name[0].toLowerCase() + name.slice(1);
const subjectOf = (service: Service): string => service.name.replace(/Service$/, "");
const isReadOnly = (rpc: Method) => rpc.getOption("idempotency_level") === "NO_SIDE_EFFECTS";

export function callsFile(schema: Schema): string {
  const topLevel = schema.services.filter((service) => TOP_LEVEL.includes(service.name));
  const others = schema.services.filter((service) => !topLevel.includes(service));
  const classOf = (service: Service) => `${subjectOf(service)}Calls`;
  const propertyOf = (service: Service) => `${lowerFirst(subjectOf(service))}s`;
  const methodsOf = (service: Service) =>
    service.methodsArray.map((rpc) => methods(service, rpc, schema)).join("");

  const descriptions = schema.services.flatMap((service) =>
    service.methodsArray.map((rpc) => description(service, rpc, schema)),
  );
  const classes = others.map(
    (service) => `export class ${classOf(service)} extends CallGroup {\n${methodsOf(service)}}`,
  );
  const properties = others.map(
    (service) =>
      `${doc(service.comment)}readonly ${propertyOf(service)} = new ${classOf(service)}(this.caller);`,
  );
  return `import { CallGroup, type CallOptions, type Rpc } from "../rpc";
import * as codecs from "./codecs";
import type * as t from "./types";

${descriptions.join("\n")}

${classes.join("\n")}

export class Calls extends CallGroup {
${properties.join("\n")}
${topLevel.map(methodsOf).join("")}}`;
}

function description(service: Service, rpc: Method, schema: Schema): string {
  const [request, response] = [requestOf(rpc), responseOf(rpc)];
  const type = `Rpc<t.${inputNameOf(request, schema)}, t.${nameOf(response)}>`;
  return `/** @internal */
export const ${subjectOf(service)}${rpc.name}: ${type} = {
  path: "/rung.v1.${service.name}/${rpc.name}",
  write: codecs.write${nameOf(request)},
  read: codecs.read${nameOf(response)},
  operation: ${schema.operations.get(request.name)},
  readOnly: ${isReadOnly(rpc)},
  sliced: ${rpc.getOption("(sliced)") === true},
  takesRequestId: ${"requestId" in request.fields},
};`;
}

function methods(service: Service, rpc: Method, schema: Schema): string {
  if (rpc.requestStream) return ""; // The batcher and the worker drive these.
  const request = requestOf(rpc);
  const response = `t.${nameOf(responseOf(rpc))}`;
  const name = lowerFirst(rpc.name);
  const parameters = `request: t.${inputNameOf(request, schema)} = {}, options?: CallOptions`;
  const method = (comment: string | null, name: string, result: string, verb: string) =>
    `${doc(comment)}${name}(${parameters}): ${result}<${response}> {
  return this.caller.${verb}(${subjectOf(service)}${rpc.name}, request, options);
}\n`;

  // As a generator, one that writes would silently do nothing for a caller who did not iterate.
  if (rpc.responseStream && !isReadOnly(rpc)) return method(rpc.comment, name, "Promise", "last");
  if (rpc.responseStream) {
    const verb = rpc.name.startsWith("Watch") ? "watch" : "stream";
    return method(rpc.comment, name, "AsyncGenerator", verb);
  }
  const call = method(rpc.comment, name, "Promise", "call");
  if (!("pageToken" in request.fields)) return call;
  return call + method(`Each page of {@link ${name}}.`, `${name}Pages`, "AsyncGenerator", "pages");
}
