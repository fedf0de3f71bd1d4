"""A game backend with a weekly league and clans, which plays one week of it.

    PYTHONPATH=build/python python3 examples/game.py

The close leaves a task for each cohort on a queue, and payout.py pays the winners from there.
"""

import argparse
import sys
from collections.abc import Iterable

import rung
from rung.types import Entry

BOARD = "league"
PAYOUT_QUEUE = "league-payouts"
CLANS = {"mia": "owls", "kai": "owls", "zoe": "foxes", "ana": "foxes", "leo": "foxes"}


class Game:
    def __init__(self, client: rung.Client) -> None:
        self.client = client

    def set_up(self) -> str:
        """Returns the current season's id. Safe to call at every start."""
        reply = self.client.create_board(
            board={
                "name": BOARD,
                "mode": "increment",
                "seasons": {"calendar": {"period": "weekly"}, "close_queue": PAYOUT_QUEUE},
                "league": {
                    "cohort_size": 5,  # A live game would keep the default of 30.
                    "tiers": [
                        {"name": name, "promote": 2, "demote": 1}
                        for name in ("bronze", "silver", "gold")
                    ],
                },
                "teams": True,
            }
        )
        return reply.season.id

    def record_match(self, match_id: str, points: dict[str, int]) -> None:
        """Counts a match for all of its players or none, in their cohorts and for their clans.

        A repeat counts once only within the server's --request-id-ttl, ten minutes by default. If
        phones may resend a match for longer, start rungd with a longer one, such as 24h, and refuse
        matches that are older than that.
        """
        self.client.add_scores(
            scores=[
                {"board": BOARD, "member": player, "score": score, "team": CLANS[player]}
                for player, score in points.items()
            ],
            request_id=match_id,
        )

    def show_cohort(self, player: str) -> None:
        """The player's own screen, on which a ban would not show."""
        cohort = self.client.get_cohort(board=BOARD, member=player, as_member=True)
        show(f"{player}'s cohort in {cohort.tier_name}", cohort.entries)

    def show_clans(self) -> None:
        show("Clans", self.client.top_n(board=BOARD, view="teams").entries)

    def tier_of(self, player: str) -> str:
        return self.client.get_cohort(board=BOARD, member=player).tier_name

    def close(self, season: str) -> None:
        """Naming the season makes a retry harmless: it cannot close the next one."""
        self.client.close_season(board=BOARD, season=season)


def show(title: str, entries: Iterable[Entry]) -> None:
    print(title)
    for entry in entries:
        zone = f" ({entry.zone})" if entry.zone in ("promote", "demote") else ""
        print(f"  {entry.group_rank or entry.rank}. {entry.member} {entry.score:g}{zone}")


def play_week(game: Game) -> None:
    season = game.set_up()
    matches = [
        {"mia": 30, "zoe": 50, "kai": 10},
        {"ana": 70, "leo": 20},
        {"mia": 60, "kai": 25, "zoe": 20},
    ]
    for number, points in enumerate(matches):
        game.record_match(f"{BOARD}/{season}/match-{number}", points)
    # Ana and Zoe both have 70, and Ana got there first.
    game.show_cohort("kai")
    game.show_clans()

    # Rung would do this by itself on Monday.
    game.close(season)
    print("Next week:", ", ".join(f"{player} in {game.tier_of(player)}" for player in CLANS))


def main() -> None:
    parser = argparse.ArgumentParser(description="Play one week of a small league.")
    parser.add_argument("--server", default="127.0.0.1:7400")
    with rung.Client(parser.parse_args().server) as client:
        try:
            play_week(Game(client))
        except rung.RungError as error:
            sys.exit(error.message)


if __name__ == "__main__":
    main()
