// Reads the form that BoardFields lays out.
import type {
  Board,
  Calendar,
  League,
  Order,
  Period,
  RankStyle,
  ScoreMode,
  Weekday,
} from "rung-api";

import type { Input } from "../api/calls";
import { parseInteger, parseNumber } from "../text/numbers";
import { parseDuration } from "../text/time";
import type { Form } from "../ui/dialogs";

export function boardFrom(form: Form): Input<Board> {
  const seasons = {
    calendar: calendarFrom(form),
    keep: parseInteger(form.get("keep"), "Closed seasons kept"),
    grace: parseDuration(form.get("grace"), "Grace"),
    rolling: parseInteger(form.get("rolling"), "Rolling window"),
    closeQueue: form.get("closeQueue"),
  };
  return {
    order: (form.get("order") || undefined) as Order | undefined,
    mode: form.get("mode") as ScoreMode,
    rankStyle: form.get("rankStyle") as RankStyle,
    tiebreakers: form.all("tiebreakers").filter(Boolean) as Order[],
    minScore: parseNumber(form.get("minScore"), "Lowest score"),
    maxScore: parseNumber(form.get("maxScore"), "Highest score"),
    teams: Boolean(form.get("teams")),
    seasons: form.get("seasons") ? seasons : undefined,
    league: form.get("league") ? leagueFrom(form) : undefined,
  };
}

function calendarFrom(form: Form): Input<Calendar> | undefined {
  const schedule = form.get("schedule");
  const timeZone = form.get("timeZone").trim();
  if (schedule === "manual") return undefined;
  if (schedule === "cron") return { cron: form.get("cron"), timeZone };
  return {
    period: schedule as Period,
    timeZone,
    localTime: form.get("localTime").trim(),
    weekday: (form.get("weekday") || undefined) as Weekday | undefined,
    dayOfMonth: parseInteger(form.get("dayOfMonth"), "Day of the month"),
    everyDays: parseInteger(form.get("everyDays"), "Days in a season"),
    anchorDate: form.get("anchorDate"),
  };
}

function leagueFrom(form: Form): Input<League> {
  return {
    cohortSize: parseInteger(form.get("cohortSize"), "Cohort size"),
    minPromotionScore: parseNumber(form.get("minPromotionScore"), "Score needed to go up"),
    maxIdleDrop: parseInteger(form.get("maxIdleDrop"), "Most tiers lost when idle"),
    tiers: form.all("tierName").map((name, index) => ({
      name,
      promote: parseInteger(form.all("promote")[index], "Go up"),
      demote: parseInteger(form.all("demote")[index], "Go down"),
    })),
  };
}

/** For each path of an update's mask, the fields of the form that go into it. */
const FIELDS_OF_PATH = {
  mode: ["mode"],
  rankStyle: ["rankStyle"],
  minScore: ["minScore"],
  maxScore: ["maxScore"],
  teams: ["teams"],
  seasons: ["seasons"],
  "seasons.calendar": [
    "schedule",
    "cron",
    "weekday",
    "dayOfMonth",
    "everyDays",
    "anchorDate",
    "localTime",
    "timeZone",
  ],
  "seasons.keep": ["keep"],
  "seasons.grace": ["grace"],
  "seasons.rolling": ["rolling"],
  "seasons.closeQueue": ["closeQueue"],
  league: [
    "league",
    "cohortSize",
    "minPromotionScore",
    "maxIdleDrop",
    "tierName",
    "promote",
    "demote",
  ],
};

/** Only what the user changed, so that an edit does not undo what someone else did meanwhile. */
export function changedPaths(form: Form): string[] {
  return Object.entries(FIELDS_OF_PATH)
    .filter(([, fields]) => fields.some(form.changed))
    .map(([path]) => path)
    .filter((path) => !(form.changed("seasons") && path.startsWith("seasons.")));
}
