import type { AuditEntry } from "rung-api";

import { useAccess } from "../api/access";
import { usePages } from "../api/pages";
import { status } from "../overview/samples";
import { link, useRoute } from "../route";
import { useStore } from "../store";
import { asText } from "../text/bytes";
import { Button } from "../ui/actions";
import { Search } from "../ui/fields";
import { Card, Empty, Page } from "../ui/layout";
import { PagedTable } from "../ui/Table";
import { Badge, Name, None, When } from "../ui/values";
import { actionText, contentsText, canUndo } from "./describe";
import { restoreAnyKey, restoreFrom } from "./restore";

export function History() {
  const access = useAccess();
  const start = useStore(status).data?.history?.startTime;
  const summary = (
    <>
      Who changed what.
      {start && (
        <>
          {" "}
          Keys can be restored to any moment from <When time={start} />.
        </>
      )}
    </>
  );
  return (
    <Page
      title="History"
      summary={summary}
      actions={
        <Button
          label="Restore a key"
          icon="history"
          needs="operator"
          run={() => restoreAnyKey(access.prefix)}
        />
      }
    >
      {access.may("operator") ? (
        <Trail start={start} />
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

function Trail({ start }: { start?: Date }) {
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
  const restore = (entry: AuditEntry) => {
    if (!canUndo(entry)) return null;
    if (start && entry.undoTime && entry.undoTime < start)
      return <small className="muted">Too old to restore</small>;
    return (
      <Button
        label={entry.deletedType ? "Restore" : "Restore a copy"}
        run={() => restoreFrom(entry)}
      />
    );
  };
  return (
    <Card tools={<Search label="Key begins with…" />}>
      <PagedTable
        label="Audit trail"
        pages={pages}
        empty={empty}
        keyOf={(_, index) => String(index)}
        columns={[
          { title: "When", minor: true, cell: ({ time }) => <When time={time} /> },
          { title: "Who", minor: true, cell: (entry) => <Caller name={entry.caller} /> },
          { title: "What", kind: "name", cell: (entry) => <Change entry={entry} /> },
          { title: "", kind: "number", cell: restore },
        ]}
      />
    </Card>
  );
}

const Caller = ({ name }: { name: string }) => (name ? <Name of={name} /> : <None />);

function Change({ entry }: { entry: AuditEntry }) {
  const { key, prefix, member, detail, deletedType } = entry;
  const player = asText(member);
  return (
    <div className="change">
      <Badge
        tone={deletedType || /^(Erase|Purge|DeleteAll)/.test(entry.action) ? "bad" : "neutral"}
      >
        {actionText(entry.action)}
      </Badge>
      {member.length > 0 && (
        <span>
          <Name of={member} href={player && link("players", player)} />{" "}
          {(key || prefix) && <span className="muted">on</span>}
        </span>
      )}
      {(key || prefix) && (
        <b>
          <Name of={key || `${prefix}*`} />
        </b>
      )}
      {deletedType && <span className="muted">{contentsText(deletedType, entry.deletedSize)}</span>}
      {detail && (
        <span className="muted">
          <Name of={detail} />
        </span>
      )}
      <small className="muted narrow">
        <When time={entry.time} />{" "}
        {entry.caller && (
          <>
            by <Name of={entry.caller} />
          </>
        )}
      </small>
    </div>
  );
}
