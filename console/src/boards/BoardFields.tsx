// The fields of a board's settings. boardForm.ts reads them.
import { useState } from "react";
import type { Board, Calendar, League, SeasonSettings } from "rung-api";

import { exactDuration } from "../text/time";
import { capitalized } from "../text/words";
import { Checkbox, SelectField, TextField } from "../ui/fields";
import { Icon } from "../ui/Icon";
import { MODES, ORDERS, RANK_STYLES } from "./describe";

const SCHEDULES = {
  manual: "When closed by hand",
  daily: "Daily",
  weekly: "Weekly",
  monthly: "Monthly",
  cron: "By a cron expression",
};
const WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const FIRST_TIERS = [
  { name: "Bronze", promote: 7, demote: 0 },
  { name: "Silver", promote: 5, demote: 5 },
  { name: "Gold", promote: 0, demote: 5 },
];

/** With `exists`, what can no longer be changed is fixed. */
export function BoardFields({ board, exists = false }: { board?: Board; exists?: boolean }) {
  const [seasons, setSeasons] = useState(Boolean(board?.seasons));
  const [league, setLeague] = useState(Boolean(board?.league));
  const permanent = exists ? "Once on, it cannot be turned off." : "";
  return (
    <>
      <div className="fields">
        <SelectField
          label="Order"
          name="order"
          options={ORDERS}
          defaultValue={board?.order}
          disabled={exists}
        />
        <SelectField label="A new score" name="mode" options={MODES} defaultValue={board?.mode} />
        <SelectField
          label="Ranks of ties"
          name="rankStyle"
          options={RANK_STYLES}
          defaultValue={board?.rankStyle}
        />
        <TextField
          label="Lowest score"
          name="minScore"
          placeholder="No bound"
          defaultValue={board?.minScore}
        />
        <TextField
          label="Highest score"
          name="maxScore"
          placeholder="No bound"
          defaultValue={board?.maxScore}
        />
      </div>
      {!exists && (
        <div className="fields">
          {[0, 1, 2].map((column) => (
            <SelectField
              key={column}
              label={`Tiebreaker ${column + 1}`}
              name="tiebreakers"
              options={{ "": "None", ...ORDERS }}
              defaultValue={board?.tiebreakers.at(column)}
            />
          ))}
        </div>
      )}
      <Feature
        name="teams"
        label="Teams"
        hint={`Also rank teams, by what their members earn for them. ${permanent}`}
        fixed={exists && board?.teams}
        initial={board?.teams}
      />
      <Feature
        name="seasons"
        label="Seasons"
        hint={`Start afresh on a calendar, and keep past results. ${permanent}`}
        fixed={exists && Boolean(board?.seasons)}
        initial={seasons}
        onChange={setSeasons}
      />
      {seasons && (
        <>
          <SeasonFields seasons={board?.seasons} />
          <Feature
            name="league"
            label="League"
            hint={`Play each season in small cohorts, and move between tiers. ${permanent}`}
            fixed={exists && Boolean(board?.league)}
            initial={league}
            onChange={setLeague}
          />
          {league && <LeagueFields league={board?.league} exists={exists} />}
        </>
      )}
    </>
  );
}

interface FeatureProps {
  name: string;
  label: string;
  hint: string;
  fixed?: boolean;
  initial?: boolean;
  onChange?: (on: boolean) => void;
}

function Feature({ fixed, initial, onChange, ...field }: FeatureProps) {
  return (
    <div className="feature">
      <Checkbox
        {...field}
        defaultChecked={initial}
        disabled={fixed}
        onChange={(event) => onChange?.(event.target.checked)}
      />
      {/* A form leaves out the fields that are disabled. */}
      {fixed && <input type="hidden" name={field.name} value="on" />}
    </div>
  );
}

function scheduleOf(seasons?: SeasonSettings): string {
  if (!seasons) return "weekly";
  return seasons.calendar?.cron ? "cron" : (seasons.calendar?.period ?? "manual");
}

function SeasonFields({ seasons }: { seasons?: SeasonSettings }) {
  const [schedule, setSchedule] = useState(scheduleOf(seasons));
  return (
    <div className="fields">
      <SelectField
        label="A season ends"
        name="schedule"
        options={SCHEDULES}
        value={schedule}
        onChange={(event) => setSchedule(event.target.value)}
      />
      {schedule !== "manual" && <CalendarFields schedule={schedule} calendar={seasons?.calendar} />}
      <TextField
        label="Closed seasons kept"
        name="keep"
        defaultValue={seasons?.keep ?? 10}
        hint="Older ones are deleted at a close."
      />
      <TextField
        label="Grace for late scores"
        name="grace"
        placeholder="None"
        defaultValue={seasons?.grace ? exactDuration(seasons.grace) : ""}
      />
      <TextField
        label="Rolling window"
        name="rolling"
        placeholder="None"
        defaultValue={seasons?.rolling || ""}
        hint="Seasons to rank together."
      />
      <TextField
        label="Close queue"
        name="closeQueue"
        placeholder="None"
        defaultValue={seasons?.closeQueue}
        hint="Gets a task at each close."
      />
    </div>
  );
}

function CalendarFields({ schedule, calendar }: { schedule: string; calendar?: Calendar }) {
  return (
    <>
      {schedule === "cron" && (
        <TextField
          label="Cron expression"
          name="cron"
          required
          placeholder="0 9 * * MON-FRI"
          defaultValue={calendar?.cron}
        />
      )}
      {schedule === "weekly" && (
        <SelectField
          label="On"
          name="weekday"
          options={WEEKDAYS.map((day) => [day, capitalized(day)])}
          defaultValue={calendar?.weekday}
        />
      )}
      {schedule === "monthly" && (
        <TextField
          label="Day of the month"
          name="dayOfMonth"
          defaultValue={calendar?.dayOfMonth || 1}
        />
      )}
      {schedule === "daily" && (
        <>
          <TextField
            label="Days in a season"
            name="everyDays"
            defaultValue={calendar?.everyDays || 1}
          />
          <TextField
            label="Counted from"
            name="anchorDate"
            type="date"
            defaultValue={calendar?.anchorDate}
            hint="For more than one day."
          />
        </>
      )}
      {schedule !== "cron" && (
        <TextField label="At" name="localTime" defaultValue={calendar?.localTime || "00:00"} />
      )}
      <TextField
        label="Time zone"
        name="timeZone"
        list="zones"
        defaultValue={calendar?.timeZone ?? "UTC"}
      />
      <datalist id="zones">
        {Intl.supportedValuesOf("timeZone").map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
    </>
  );
}

function LeagueFields({ league, exists }: { league?: League; exists: boolean }) {
  const [tiers, setTiers] = useState(league?.tiers ?? FIRST_TIERS);
  const fewest = exists && league ? league.tiers.length : 1;
  return (
    <>
      <div className="fields">
        <TextField label="Cohort size" name="cohortSize" defaultValue={league?.cohortSize ?? 30} />
        <TextField
          label="Score needed to go up"
          name="minPromotionScore"
          placeholder="Any"
          defaultValue={league?.minPromotionScore}
        />
        <TextField
          label="Most tiers lost when idle"
          name="maxIdleDrop"
          defaultValue={league?.maxIdleDrop ?? 0}
        />
      </div>
      {tiers.map((tier, index) => (
        <div key={index} className="fields tier">
          <TextField
            label={index === 0 ? "Lowest tier" : `Tier ${index + 1}`}
            name="tierName"
            defaultValue={tier.name}
          />
          <TextField label="Go up" name="promote" defaultValue={tier.promote} />
          <TextField label="Go down" name="demote" defaultValue={tier.demote} />
        </div>
      ))}
      <div className="actions">
        <button
          type="button"
          onClick={() => setTiers([...tiers, { name: "", promote: 0, demote: 0 }])}
        >
          <Icon name="plus" /> Add a tier
        </button>
        {tiers.length > fewest && (
          <button type="button" onClick={() => setTiers(tiers.slice(0, -1))}>
            Remove the last
          </button>
        )}
      </div>
    </>
  );
}
