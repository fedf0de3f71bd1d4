import { usePages } from "../api/pages";
import { useQuery } from "../api/queries";
import { go, link, linkHere, useRoute } from "../route";
import { dateTime } from "../text/time";
import { capitalized } from "../text/words";
import { Select } from "../ui/fields";
import { Card, Empty } from "../ui/layout";
import { PagedTable } from "../ui/Table";
import { Badge, Count, None } from "../ui/values";

const TONES = { open: "good", closing: "warn", closed: "neutral", unspecified: "neutral" } as const;

export function Seasons({ board }: { board: string }) {
  const pages = usePages("Leaderboard.ListSeasons", { board }, (page) =>
    page.seasons.flatMap(({ season, total }) => (season ? { ...season, total } : [])),
  );
  const date = (time?: Date) => (time ? dateTime(time) : <None />);
  return (
    <Card>
      <PagedTable
        label="Seasons"
        pages={pages}
        keyOf={({ id }) => id}
        empty={<Empty icon="history" title="This board has no seasons" />}
        columns={[
          {
            title: "Season",
            kind: "name",
            cell: ({ id }) => <a href={link("boards", board, { season: id })}>{id}</a>,
          },
          {
            title: "State",
            cell: ({ state }) => <Badge tone={TONES[state]}>{capitalized(state)}</Badge>,
          },
          { title: "Start", minor: true, cell: ({ startTime }) => date(startTime) },
          { title: "End", minor: true, cell: ({ endTime }) => date(endTime) },
          { title: "Entries", kind: "number", cell: ({ total }) => <Count of={total} /> },
        ]}
      />
    </Card>
  );
}

/** Offers the latest seasons. The Seasons tab has them all. */
export function SeasonPicker({ board }: { board: string }) {
  const { season = "" } = useRoute().params;
  const { data } = useQuery("Leaderboard.ListSeasons", { board, pageSize: 30 }, 5000);
  const past = data?.seasons.slice(1).map((item) => item.season?.id ?? "") ?? [];
  const ids = [...new Set(["", ...past, season])];
  return (
    <Select
      aria-label="Season"
      value={season}
      options={ids.map((id) => [id, id || "Current season"])}
      onChange={(event) => go(linkHere({ season: event.target.value }))}
    />
  );
}
