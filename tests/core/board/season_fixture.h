#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "tests/core/board/board_fixture.h"

namespace rung {

using std::chrono::days;
using std::chrono::hours;
using std::chrono::minutes;

// The clock starts at midnight on Wednesday 2025-01-01.
class SeasonTest : public BoardTest {
 protected:
  static BoardSettings Daily(Duration grace = {}, int keep = 10) {
    return {.seasons = SeasonSettings{Calendar::Create({}).value(), keep, grace, "closes"}};
  }
  static AddScore ScoreIn(std::string_view season, std::string_view member) {
    return {.board = "b", .member = member, .score = 1, .season = season};
  }

  std::vector<std::string> SeasonIds() {
    std::vector<std::string> ids;
    for (const auto& item : Do(ListSeasons{"b"}).seasons) ids.push_back(item.season.id);
    return ids;
  }
  SeasonState StateOf(std::string_view season) {
    return Do(TopN{.board = "b", .season = season}).season.value().state;
  }
  std::vector<std::string> TakeTasks() {
    std::vector<std::string> payloads;
    for (const Delivery& delivery : Do(PopDue{.queues = {"closes"}, .max_tasks = 100})) {
      payloads.emplace_back(delivery.task.payload);
      Do(AckTasks{{{LeaseToken::Parse("token", delivery.token).value()}}});
    }
    return payloads;
  }
};

}  // namespace rung
