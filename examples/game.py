"""A game backend that plays one season: scores, friends, and the close.

    PYTHONPATH=build/python python3 examples/game.py

Closing the season leaves a task on a queue, and payout.py pays the winners from there.
"""

import argparse
import sys
from collections.abc import Iterable

import rung
from rung.types import Entry

BOARD = "league"
PAYOUT_QUEUE = "league-payouts"


class Game:
    def __init__(self, client: rung.Client) -> None:
        self.client = client

    def set_up(self) -> str:
        """Returns the current season's id. Safe to call at every start."""
        # A live game would add a calendar here, and Rung would close each season on time.
        reply = self.client.create_board(
            board={"name": BOARD, "mode": "increment", "seasons": {"close_queue": PAYOUT_QUEUE}}
        )
        return reply.season.id

    def record_match(self, season: str, match_id: str, points: dict[str, int]) -> None:
        """Counts a match for all of its players or none.

        A repeat counts once only within the server's --request-id-ttl, ten minutes by default. If
        phones may resend a match for longer, start rungd with a longer one, such as 24h, and refuse
        matches that are older than that.
        """
        self.client.add_scores(
            scores=[
                {"board": BOARD, "season": season, "member": player, "score": score}
                for player, score in points.items()
            ],
            request_id=match_id,
        )

    def befriend(self, player: str, friends: list[str]) -> None:
        self.client.sets.add(key=f"friends:{player}", members=friends)

    def top(self, season: str) -> list[Entry]:
        return self.client.top_n(board=BOARD, season=season).entries

    def among_friends(self, player: str) -> list[Entry]:
        return self.client.rank_among(
            board=BOARD, members=[player], set=f"friends:{player}"
        ).entries

    def close(self, season: str) -> None:
        """Naming the season makes a retry harmless: it cannot close the next one."""
        self.client.close_season(board=BOARD, season=season)


def show(title: str, entries: Iterable[Entry]) -> None:
    print(title)
    for entry in entries:
        print(f"  {entry.group_rank or entry.rank}. {entry.member} {entry.score:g}")


def play_season(game: Game) -> None:
    season = game.set_up()
    matches = [
        {"mia": 30, "zoe": 50, "kai": 10},
        {"ana": 70, "leo": 20},
        {"mia": 60, "kai": 25, "zoe": 20},
    ]
    for number, points in enumerate(matches):
        game.record_match(season, f"{BOARD}/{season}/match-{number}", points)
    # Ana and Zoe both have 70, and Ana got there first.
    show(f"Season {season}", game.top(season))

    game.befriend("kai", ["zoe", "leo"])
    show("Kai and friends", game.among_friends("kai"))

    game.close(season)
    print(f"Season {season} is closed")


def main() -> None:
    parser = argparse.ArgumentParser(description="Play one season of a small game.")
    parser.add_argument("--server", default="127.0.0.1:7400")
    with rung.Client(parser.parse_args().server) as client:
        try:
            play_season(Game(client))
        except rung.RungError as error:
            sys.exit(error.message)


if __name__ == "__main__":
    main()
