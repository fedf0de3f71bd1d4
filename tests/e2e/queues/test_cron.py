"""Cron expressions, for seasons and for series."""

import calendar
import re
from datetime import date, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import grpc
import pytest
from croniter import CroniterBadDateError, croniter
from dateutil.rrule import DAILY, rrule
from harness import refused

# isort: split
from rung.v1 import batch_pb2
from rung.v1 import leaderboard_pb2 as boards
from rung.v1.calendar_pb2 import PERIOD_WEEKLY, WEEKDAY_FRIDAY, Calendar


def board(**calendar):
    return boards.Board(name="b", seasons=boards.SeasonSettings(calendar=Calendar(**calendar)))


def update(server, **calendar):
    reply = server.boards.UpdateBoard(boards.UpdateBoardRequest(board=board(**calendar)))
    return reply.board.seasons.calendar


def test_an_hourly_board_shows_when_its_next_seasons_end(server):
    reply = server.boards.CreateBoard(boards.CreateBoardRequest(board=board(cron="@hourly")))
    start = reply.season.start_time
    assert reply.season.id == start.ToDatetime().strftime("%Y-%m-%dT%H:00")
    assert [end.seconds - start.seconds for end in reply.next_times] == [
        3600 * hours for hours in range(1, 6)
    ]
    server.restart()
    shown = server.cli("board", "show", "b").stdout
    assert "cron @hourly UTC" in shown and reply.next_times[4].ToJsonString() in shown


def test_a_board_goes_from_a_period_to_cron_and_back_in_its_own_zone(server):
    weekly = board(period=PERIOD_WEEKLY, weekday=WEEKDAY_FRIDAY, time_zone="Asia/Tokyo")
    server.boards.CreateBoard(boards.CreateBoardRequest(board=weekly))
    assert update(server, cron="@yearly") == Calendar(cron="@yearly", time_zone="Asia/Tokyo")
    assert update(server, time_zone="UTC") == Calendar(cron="@yearly", time_zone="UTC")
    with refused(grpc.StatusCode.INVALID_ARGUMENT, "no other field"):
        update(server, local_time="04:00")
    assert "daily at 00:00 UTC" in server.cli("board", "update", "b", "--period", "daily").stdout
    assert "cron 0 4 * * 1" in server.cli("board", "update", "b", "--cron", "0 4 * * 1").stdout


def random_field(random, least, most, names=()):
    def value(number):
        named = number - least < len(names) and random.random() < 0.3
        return names[number - least] if named else str(number)

    def item():
        first, last = sorted(random.sample(range(least, most + 1), 2))
        step = random.randint(1, most - least)
        span = f"{value(first)}-{value(last)}"
        return random.choice([value(first), value(last), span, f"{span}/{step}", f"*/{step}"])

    return "*" if random.random() < 0.3 else ",".join(item() for _ in range(random.randint(1, 3)))


def random_expression(random):
    months = [name.upper() for name in calendar.month_abbr[1:]]
    days = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
    fields = [random_field(random, *limits) for limits in [(0, 59), (0, 23), (1, 31)]]
    fields += [random_field(random, 1, 12, months), random_field(random, 0, 6, days)]
    fields[random.choice([2, 4])] = "*"
    return " ".join(fields)


def times_by_croniter(expression, start, zone):
    """It works in local time, since it has other rules for the days when the clocks change."""
    times = croniter(expression, start.astimezone(zone).replace(tzinfo=None))
    try:
        return [times.get_next(datetime).replace(tzinfo=zone) for _ in range(2)]
    except CroniterBadDateError:
        return None


def times_by_dateutil(expression, start, zone):
    """Slower, but croniter misses 1 March when an expression has days that February lacks."""
    minutes, hours, days, months, weekdays = (
        None if field == ["*"] else field for field in croniter.expand(expression)[0]
    )
    rule = rrule(
        DAILY,
        start.replace(tzinfo=None, second=0) + timedelta(minutes=1),
        byminute=minutes or range(60),
        byhour=hours or range(24),
        bymonthday=days,
        bymonth=months,
        byweekday=weekdays and [(day - 1) % 7 for day in weekdays],
    )
    return [time.replace(tzinfo=zone).timestamp() for time in rule[:2]]


def near_a_clock_change(time):
    return (time - timedelta(hours=3)).utcoffset() != (time + timedelta(hours=3)).utcoffset()


@pytest.mark.release
def test_ten_thousand_random_expressions_agree_with_croniter(server):
    random = Random(1)
    zones = [ZoneInfo(name) for name in ["UTC", "Asia/Kathmandu", "America/New_York"]]
    compared = disputed = 0
    while compared < 10_000:
        batch, expected = batch_pb2.ExecuteRequest(), []
        for _ in range(250):
            expression, zone = random_expression(random), random.choice(zones)
            start = datetime(date.today().year + 2, 1, 1, tzinfo=zone)
            start += timedelta(seconds=random.randrange(7 * 365 * 86400))
            times = times_by_croniter(expression, start, zone)
            if any(map(near_a_clock_change, [start, *(times or [])])):
                continue
            expected.append((expression, start, times and [time.timestamp() for time in times]))
            repeat = {"calendar": Calendar(cron=expression, time_zone=zone.key)}
            due = {"seconds": int(start.timestamp())}
            batch.operations.add(schedule={"queue": "q", "due_time": due, "repeat": repeat})
        results = server.batch.Execute(batch).results
        for (expression, start, times), result in zip(expected, results, strict=True):
            ours = [time.seconds for time in result.schedule.task.next_times[1:3]]
            if (ours or None) != times:
                disputed += 1
                assert ours == times_by_dateutil(expression, start, start.tzinfo), expression
        compared += len(expected)
    print(f"{disputed} of {compared} needed a second opinion")
    assert disputed < compared / 100


def test_the_cli_shows_the_next_runs_of_a_series(server):
    cron = ["--cron", "0 9,18 * * MON-FRI", "--time-zone", "Asia/Tokyo"]
    done = server.cli("schedule", "q", "digest", "--id", "digest", *cron)
    assert "cron 0 9,18 * * MON-FRI Asia/Tokyo" in done.stdout
    assert len(re.findall(r"T0[09]:00:00Z", done.stderr)) == 5
    refusal = server.cli("schedule", "q", "x", "--cron", "0 0 30 2 *", check=False)
    assert refusal.returncode != 0 and "never" in refusal.stderr
