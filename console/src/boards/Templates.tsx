import { useState } from "react";
import type { Template } from "rung-api";

import { write } from "../api/calls";
import { usePages } from "../api/pages";
import { Menu } from "../ui/actions";
import { ask } from "../ui/dialogs";
import { Checkbox, TextField } from "../ui/fields";
import { Card, Empty } from "../ui/layout";
import { PagedTable } from "../ui/Table";
import { Name, Subject } from "../ui/values";
import { BoardFields } from "./BoardFields";
import { boardFrom } from "./boardForm";
import { Features, scoringText } from "./describe";

export function Templates() {
  const pages = usePages("Leaderboard.ListTemplates", {}, (page) => page.templates);
  const empty = (
    <Empty icon="boards" title="No templates">
      A template gives its settings to each board that a first score creates under a prefix, such as
      one for every level or guild.
    </Empty>
  );
  return (
    <Card>
      <PagedTable
        label="Templates"
        pages={pages}
        empty={empty}
        keyOf={({ prefix }) => prefix}
        columns={[
          { title: "Names", kind: "name", cell: ({ prefix }) => <Name of={`${prefix}*`} /> },
          { title: "Features", minor: true, cell: ({ board }) => <Features board={board} /> },
          {
            title: "A new board",
            minor: true,
            cell: ({ board }) => (board ? scoringText(board) : "Must be created first"),
          },
          {
            title: "",
            kind: "control",
            cell: (template) => (
              <Menu
                label={`Actions for ${template.prefix}*`}
                actions={[
                  {
                    label: "Edit…",
                    needs: "operator",
                    run: () => editTemplate(template.prefix, template),
                  },
                  {
                    label: "Delete…",
                    needs: "operator",
                    look: "danger",
                    run: () => deleteTemplate(template),
                  },
                ]}
              />
            ),
          },
        ]}
      />
    </Card>
  );
}

function TemplateFields({ prefix, template }: { prefix: string; template?: Template }) {
  const [mustExist, setMustExist] = useState(template?.mustExist ?? false);
  return (
    <>
      <TextField
        label="Names that begin with"
        name="prefix"
        defaultValue={prefix}
        disabled={Boolean(template)}
        hint="It takes the place of any template for the same prefix. Boards that exist do not change."
      />
      <Checkbox
        label="Refuse scores to boards that do not exist"
        name="mustExist"
        checked={mustExist}
        onChange={(event) => setMustExist(event.target.checked)}
      />
      {!mustExist && <BoardFields board={template?.board} />}
    </>
  );
}

export const createTemplate = (prefix: string): void => editTemplate(prefix);

function editTemplate(prefix: string, template?: Template): void {
  ask({
    title: template ? "Edit the template" : "New template",
    wide: true,
    body: <TemplateFields prefix={prefix} template={template} />,
    verb: "Save template",
    run: async (form) => {
      const mustExist = Boolean(form.get("mustExist"));
      await write("Leaderboard.SetTemplate", {
        prefix: template?.prefix ?? form.get("prefix"),
        mustExist,
        board: mustExist ? undefined : boardFrom(form),
      });
      return "Saved the template.";
    },
  });
}

function deleteTemplate({ prefix }: Template): void {
  ask({
    title: "Delete this template?",
    body: (
      <p>
        New boards named <Subject of={`${prefix}*`} /> will go by a shorter prefix’s template, or by
        the defaults. Boards that exist do not change.
      </p>
    ),
    verb: "Delete template",
    danger: true,
    run: async () => {
      await write("Leaderboard.DeleteTemplate", { prefix });
      return "Deleted the template.";
    },
  });
}
