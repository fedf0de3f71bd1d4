// Writes the rows of a file to a board, in their order, so that ties keep it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "cli/board/common.h"
#include "cli/files/score_file.h"

namespace rung::cli {

class Importer {
 public:
  // `target` names the board, and the mode and season if the user chose them. `rows` must outlive
  // the importer. A board that does not exist yet will get its template's settings, or else
  // `new_settings`.
  Importer(const Connection& server, v1::AddScoreRequest target, std::span<const ScoreRow> rows,
           const v1::Board& new_settings);

  // Whether the settings are for the file to choose.
  bool is_new() const { return is_new_; }

  // The order that the board has, or will get.
  v1::Order order() const {
    return board_.order() == v1::ORDER_UNSPECIFIED ? v1::ORDER_DESCENDING : board_.order();
  }

  // Throws a Failure that names a closed season, or the first row that the board would refuse.
  // Writes nothing.
  void Check() const;

  // Creates the board if it is new and needs more than the defaults, and returns it if so.
  std::optional<v1::Board> CreateBoard() const;

  // If it fails, the Failure says how far it came.
  void Write() const;

 private:
  void AdoptTemplateOr(const v1::Board& new_settings);
  bool Increments() const;
  std::unordered_map<std::string, double> CurrentScores() const;
  v1::AddScoresRequest ToRequest(std::span<const ScoreRow> batch) const;

  const Connection& server_;
  v1::AddScoreRequest target_;
  std::span<const ScoreRow> rows_;
  v1::Board board_;
  bool is_new_ = false;
  bool season_is_closed_ = false;
};

}  // namespace rung::cli
