import { status } from "../overview/samples";
import { useStore } from "../store";

/** How far back a key can be restored. A token with a prefix is told neither of these. */
export function useHistory(): { start?: Date; none: boolean } {
  const { data } = useStore(status);
  // A node that is still loading does not know yet.
  const knows = data && (!data.cluster || data.cluster.node === data.cluster.leader);
  return { start: data?.history?.startTime, none: Boolean(knows && !data.history) };
}
