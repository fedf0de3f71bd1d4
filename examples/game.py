"""A game backend that plays one season: scores, friends, and the close.

    PYTHONPATH=build/python python3 examples/game.py

Closing the season leaves a task on a queue, and payout.py pays the winners from there.
"""

import argparse
import sys
from collections.abc import Iterable

import grpc
from rung.v1 import leaderboard_pb2 as pb
from rung.v1.leaderboard_pb2_grpc import LeaderboardServiceStub
from rung.v1.set_pb2 import SetServiceAddRequest
from rung.v1.set_pb2_grpc import SetServiceStub

BOARD = "league"
PAYOUT_QUEUE = "league-payouts"


class Game:
    def __init__(self, channel: grpc.Channel) -> None:
        self.boards = LeaderboardServiceStub(channel)
        self.sets = SetServiceStub(channel)

    def set_up(self) -> str:
        """Returns the current season's id. Safe to call at every start."""
        # A live game would add a calendar here, and Rung would close each season on time.
        seasons = pb.SeasonSettings(close_queue=PAYOUT_QUEUE)
        board = pb.Board(name=BOARD, mode=pb.SCORE_MODE_INCREMENT, seasons=seasons)
        reply: pb.CreateBoardResponse = self.boards.CreateBoard(pb.CreateBoardRequest(board=board))
        return reply.season.id

    def record_match(self, season: str, match_id: str, points: dict[str, int]) -> None:
        """Counts a match for all of its players or none.

        A repeat counts once only within the server's --request-id-ttl, ten minutes by default. If
        phones may resend a match for longer, start rungd with a longer one, such as 24h, and refuse
        matches that are older than that.
        """
        scores = [
            pb.AddScoreRequest(board=BOARD, season=season, member=player, score=score)
            for player, score in points.items()
        ]
        self.boards.AddScores(pb.AddScoresRequest(scores=scores, request_id=match_id))

    def befriend(self, player: str, friends: list[str]) -> None:
        members = [friend.encode() for friend in friends]
        self.sets.Add(SetServiceAddRequest(key=f"friends:{player}", members=members))

    def top(self, season: str) -> list[pb.Entry]:
        return list(self.boards.TopN(pb.TopNRequest(board=BOARD, season=season)).entries)

    def among_friends(self, player: str) -> list[pb.Entry]:
        request = pb.RankAmongRequest(board=BOARD, members=[player], set=f"friends:{player}")
        return list(self.boards.RankAmong(request).entries)

    def close(self, season: str) -> None:
        """Naming the season makes a retry harmless: it cannot close the next one."""
        self.boards.CloseSeason(pb.CloseSeasonRequest(board=BOARD, season=season))


def show(title: str, entries: Iterable[pb.Entry]) -> None:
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
    direct = [("grpc.enable_http_proxy", 0)]  # Or gRPC sends even loopback to http_proxy.
    with grpc.insecure_channel(parser.parse_args().server, direct) as channel:
        try:
            play_season(Game(channel))
        except grpc.RpcError as error:
            sys.exit(error.details())


if __name__ == "__main__":
    main()
