"""What a server holds, asked with the plain stubs and so apart from any library."""

from rung.v1 import leaderboard_pb2 as pb


def scores_on(server, board="b"):
    found, request = {}, pb.TopNRequest(board=board, n=1000)
    while True:
        page = server.boards.TopN(request)
        found |= {entry.member: entry.score for entry in page.entries}
        if not page.next_page_token:
            return found
        request.page_token = page.next_page_token


def put_scores(server, scores, board="b"):
    requests = [pb.AddScoreRequest(board=board, member=m, score=s) for m, s in scores.items()]
    server.boards.AddScores(pb.AddScoresRequest(scores=requests))
