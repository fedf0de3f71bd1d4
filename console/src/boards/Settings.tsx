import type { Board } from "rung-api";

import { link } from "../route";
import { counted, exact } from "../text/numbers";
import { exactDuration } from "../text/time";
import { Card, Facts } from "../ui/layout";
import { Name, When } from "../ui/values";
import { MODES, ORDERS, RANK_STYLES, seasonsText, wordsFor } from "./describe";

export function Settings({ board, nextTimes }: { board: Board; nextTimes: Date[] }) {
  const { seasons } = board;
  const bound = (score?: number) => (score === undefined ? "No bound" : exact(score));
  return (
    <div className="halves">
      <Card title="Scoring">
        <Facts
          of={{
            Order: wordsFor(ORDERS, board.order),
            "A new score": wordsFor(MODES, board.mode),
            "Ranks of ties": wordsFor(RANK_STYLES, board.rankStyle),
            Tiebreakers:
              board.tiebreakers.map((order) => wordsFor(ORDERS, order)).join(", ") || "None",
            "Lowest score": bound(board.minScore),
            "Highest score": bound(board.maxScore),
            Teams: board.teams ? "Ranked" : "Not ranked",
          }}
        />
      </Card>
      {seasons && (
        <Card title="Seasons">
          <Facts
            of={{
              "A season ends": seasonsText(seasons),
              "Next ends":
                nextTimes.length > 0 &&
                nextTimes.map((time) => (
                  <div key={time.getTime()}>
                    <When time={time} full />
                  </div>
                )),
              Kept: counted(seasons.keep, "closed season"),
              "Grace for late scores": seasons.grace ? exactDuration(seasons.grace) : "None",
              "Rolling window": seasons.rolling ? counted(seasons.rolling, "season") : "None",
              "Close queue": seasons.closeQueue ? (
                <Name of={seasons.closeQueue} href={link("queues", seasons.closeQueue)} />
              ) : (
                "None"
              ),
            }}
          />
        </Card>
      )}
    </div>
  );
}
