// Carries a producer's W3C trace context to the tasks that it schedules.
//
// The calls of a batch share their gRPC headers, so there it goes in the request. A call that goes
// by itself sends it as a header: a repeat of a `requestId` must be the same request, in any trace.
import { BatchExecute, QueueComplete, QueueSchedule } from "./generated/calls";
import type { CompleteRequest, ScheduleRequest } from "./generated/types";
import type { ClientOptions } from "./options";
import { checkList, checkMap } from "./wire/checks";

const FORM = /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/;
const SCHEDULING = new Set<object>([QueueSchedule, QueueComplete, BatchExecute]);

/** Nothing if the RPC cannot schedule a task, or if the caller has no valid trace context. */
export function traceparentFor(rpc: object, options: ClientOptions): string | undefined {
  if (!options.traceparent || !SCHEDULING.has(rpc)) return undefined;
  const traceparent = options.traceparent();
  return traceparent && FORM.test(traceparent) ? traceparent : undefined;
}

/** A request of Schedule or Complete, in which the tasks with no trace context have this one. */
export function withTraceparent<Request>(
  rpc: object,
  request: Request,
  traceparent: string | undefined,
): Request {
  if (traceparent === undefined) return request;
  if (rpc === QueueSchedule) {
    const { headers = {} } = request as ScheduleRequest;
    const given = Object.fromEntries(checkMap(headers, "headers"));
    return { ...request, headers: { traceparent, ...given } };
  }
  const { tasks = [] } = request as CompleteRequest;
  const traced = (task: ScheduleRequest) => withTraceparent(QueueSchedule, task, traceparent);
  return { ...request, tasks: checkList(tasks, "tasks").map(traced) };
}
