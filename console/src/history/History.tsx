import type { AuditEntry } from "rung-api";

import { useAccess } from "../api/access";
import { usePages } from "../api/pages";
import { link, useRoute } from "../route";
import { asText } from "../text/bytes";
import { dateTime } from "../text/time";
import { spaced } from "../text/words";
import { Button } from "../ui/actions";
import { Search } from "../ui/fields";
import { Card, Empty, Page } from "../ui/layout";
import { PagedTable } from "../ui/Table";
import { Badge, Name, When } from "../ui/values";
import { canUndo, contentsText, isDestructive, isFlush } from "./describe";
import { useHistory } from "./reach";
import { restoreAnyKey, restoreFrom } from "./restore";

export function History() {
  const access = useAccess();
  const { start, none } = useHistory();
  const summary = (
    <>
      Who changed what. {start && `Keys can be restored to any moment since ${dateTime(start)}.`}
      {none && "This server keeps no history, so keys cannot be restored."}
    </>
  );
  const restore = !none && (
    <Button
      label="Restore a key"
      icon="history"
      needs="operator"
      run={() => restoreAnyKey(access.prefix)}
    />
  );
  return (
    <Page title="History" summary={summary} actions={restore}>
      {access.may("operator") ? (
        <Trail />
      ) : (
        <Card>
          <Empty icon="lock" title="History needs the operator role">
            Your token’s role is {access.role}.
          </Empty>
        </Card>
      )}
    </Page>
  );
}

function Trail() {
  const { q = "" } = useRoute().params;
  const prefix = useAccess().within(q);
  const pages = usePages("Admin.ListAuditEntries", { prefix }, (page) => page.entries);
  const empty = q ? (
    <Empty icon="search" title="Nothing matches">
      No listed change was to a name that begins with <Name of={prefix} />.
    </Empty>
  ) : (
    <Empty icon="history" title="Nothing has been changed yet">
      Deletions, purges, bans, corrections and changes of settings are listed here, with who made
      them. A deleted key can be restored from its line.
    </Empty>
  );
  const named = pages.data?.some(({ caller }) => caller !== "") ?? false;
  return (
    <Card tools={<Search label="Key begins with…" />}>
      <PagedTable
        label="Audit trail"
        pages={pages}
        empty={empty}
        keyOf={({ undoTime, key }) => JSON.stringify([undoTime, key])}
        columns={[
          {
            title: "When",
            minor: true,
            cell: ({ time }) => (
              <span className="dated">
                <When time={time} full />
              </span>
            ),
          },
          named && {
            title: "Who",
            minor: true,
            cell: ({ caller }) => caller && <Name of={caller} />,
          },
          { title: "What", kind: "name", cell: (entry) => <Change entry={entry} /> },
          { title: "", kind: "number", cell: (entry) => <Undo entry={entry} /> },
        ]}
      />
    </Card>
  );
}

function Undo({ entry }: { entry: AuditEntry }) {
  const { start, none } = useHistory();
  const { undoTime, deletedType } = entry;
  if (none || !canUndo(entry)) return null;
  if (start && undoTime && undoTime < start)
    return <small className="muted">Too old to restore</small>;
  if (isFlush(entry)) return <Button label="Pick a key" run={() => restoreFrom(entry)} />;
  return (
    <Button
      label={deletedType ? "Restore" : "Restore a copy"}
      look={deletedType ? undefined : "quiet"}
      run={() => restoreFrom(entry)}
    />
  );
}

function Change({ entry }: { entry: AuditEntry }) {
  const { key, prefix, member, detail, deletedType, caller } = entry;
  const player = asText(member);
  return (
    <div className="change">
      <Badge tone={isDestructive(entry) ? "bad" : "neutral"}>{spaced(entry.action)}</Badge>{" "}
      {member.length > 0 && (
        <span>
          <Name of={member} href={player && link("players", player)} />{" "}
          {(key || prefix) && <span className="muted">on </span>}
        </span>
      )}
      {key ? <Name of={key} href={link("keys", key)} /> : prefix && <Name of={`${prefix}*`} />}
      {deletedType && (
        <span className="muted"> deleted a {contentsText(deletedType, entry.deletedSize)}</span>
      )}
      {detail && (
        <span className="muted">
          {" "}
          <Name of={detail} />
        </span>
      )}
      <small className="muted narrow">
        <When time={entry.time} />{" "}
        {caller && (
          <>
            by <Name of={caller} />
          </>
        )}
      </small>
    </div>
  );
}
