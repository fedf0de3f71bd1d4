import { useAccess } from "../api/access";
import { link } from "../route";

/** A sentence for the page of a key that is not there. */
export function HistoryHint({ name }: { name: string }) {
  if (!useAccess().may("operator")) return "An operator can see in History whether it was deleted.";
  return (
    <>
      <a href={link("history", "", { q: name })}>Its history</a> shows whether it was deleted.
    </>
  );
}
