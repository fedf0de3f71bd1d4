#include "cli/board/settings.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cli/frame/calendar.h"

namespace rung::cli {
namespace {

std::string FormatSeasonEnds(const v1::Board& board) {
  if (!board.has_seasons()) return "";
  return board.seasons().has_calendar() ? FormatCalendar(board.seasons().calendar()) : "by hand";
}

int32_t ParseCountOrZero(const std::string& text) { return text == "0" ? 0 : ParseCount(text); }

// "silver:7:5"
void AddTier(const std::string& text, v1::League& league) {
  const std::vector<std::string> parts = absl::StrSplit(text, ':');
  if (parts.size() != 3) {
    throw Failure(absl::StrFormat("\"%s\" is not NAME:PROMOTE:DEMOTE, such as silver:7:5", text));
  }
  v1::League::Tier& tier = *league.add_tiers();
  tier.set_name(parts[0]);
  tier.set_promote(ParseCountOrZero(parts[1]));
  tier.set_demote(ParseCountOrZero(parts[2]));
}

std::string FormatTiers(const v1::League& league) {
  return absl::StrJoin(league.tiers(), ",", [](std::string* out, const v1::League::Tier& tier) {
    absl::StrAppendFormat(out, "%s:%d:%d", tier.name(), tier.promote(), tier.demote());
  });
}

}  // namespace

void SettingOptions::Declare(CLI::App& command) {
  DeclareRanking(command);
  DeclareSeasons(command);
  DeclareGroups(command);
}

CLI::Option* SettingOptions::Add(CLI::App& command, const std::string& name,
                                 const std::string& type_name, const std::string& path,
                                 const std::string& help, Setter set) {
  return AddParsed(command, name, type_name, help, [this, path, set](const std::string& text) {
    set(given_, text);
    paths_.push_back(path);
  });
}

void SettingOptions::DeclareRanking(CLI::App& command) {
  using Text = const std::string&;
  Add(command, "--order", EnumWords(*v1::Order_descriptor()), "order",
      "Highest or lowest score first (default: descending). Fixed once the board exists",
      [](v1::Board& board, Text text) { board.set_order(ParseEnum<v1::Order>(text)); });
  Add(command, "--tiebreakers", "ORDER,...", "tiebreakers",
      "The order of up to three columns that settle equal scores. Fixed once the board exists",
      [](v1::Board& board, Text list) {
        for (Text text : SplitList(list)) board.add_tiebreakers(ParseEnum<v1::Order>(text));
      });
  Add(command, "--mode", EnumWords(*v1::ScoreMode_descriptor()), "mode",
      "What a score does to an entry (default: best)",
      [](v1::Board& board, Text text) { board.set_mode(ParseEnum<v1::ScoreMode>(text)); });
  Add(command, "--rank-style", EnumWords(*v1::RankStyle_descriptor()), "rank_style",
      "Number a tie 1 2 3 4 (the default), 1 2 2 4 or 1 2 2 3",
      [](v1::Board& board, Text text) { board.set_rank_style(ParseEnum<v1::RankStyle>(text)); });
  Add(command, "--min-score", "NUMBER|none", "min_score", "Refuse lower scores",
      [](v1::Board& board, Text text) {
        if (text != "none") board.set_min_score(ParseScore(text));
      });
  Add(command, "--max-score", "NUMBER|none", "max_score", "Refuse higher scores",
      [](v1::Board& board, Text text) {
        if (text != "none") board.set_max_score(ParseScore(text));
      });
}

void SettingOptions::DeclareSeasons(CLI::App& command) {
  using Text = const std::string&;
  const auto by_hand = [this] {
    manual_seasons_ = true;
    given_.mutable_seasons();
    paths_.emplace_back("seasons.calendar");
  };
  CLI::Option* manual =
      command.add_flag_callback("--manual-seasons", by_hand,
                                "Play in seasons that end by `rung close-season`, not a calendar");
  for (CLI::Option* option :
       {manual,
        Add(command, "--keep", "N", "seasons.keep", "How many closed seasons to keep (default: 10)",
            [](v1::Board&board, Text text) {
              board.mutable_seasons()->set_keep(ParseCount(text));
            }),
        Add(command, "--rolling", "N", "seasons.rolling",
            "Also rank the last N seasons together; 0 for none",
            [](v1::Board&board, Text text) {
              board.mutable_seasons()->set_rolling(ParseCountOrZero(text));
            }),
        Add(command, "--grace", "DURATION", "seasons.grace",
            "How long an ended season still takes scores that name it",
            [](v1::Board&board, Text text) {
              *board.mutable_seasons()->mutable_grace() = ParseDuration(text);
            }),
        Add(command, "--close-queue", "QUEUE", "seasons.close_queue",
            "Schedule a task here for each season that closes",
            [](v1::Board&board, Text text) { board.mutable_seasons()->set_close_queue(text); })}) {
    option->group("Seasons");
  }
  AddCalendar(command, calendar_);
  for (CLI::Option* option :
       command.get_options([](CLI::Option* option) { return option->get_group() == "Calendar"; })) {
    manual->excludes(option);
  }
}

void SettingOptions::DeclareGroups(CLI::App& command) {
  using Text = const std::string&;
  const auto add = [&](Text name, Text type_name, Text field, Text help, Setter set) {
    Add(command, name, type_name, "league." + field, help, set)->group("League");
  };
  add("--tiers", "NAME:UP:DOWN,...", "tiers",
      "The tiers from the lowest, with how many of a cohort each promotes and demotes",
      [](v1::Board& board, Text list) {
        for (Text text : SplitList(list)) AddTier(text, *board.mutable_league());
      });
  add("--cohort-size", "N", "cohort_size", "How many members play each other (default: 30)",
      [](v1::Board& board, Text text) {
        board.mutable_league()->set_cohort_size(ParseCount(text));
      });
  add("--min-promotion-score", "NUMBER|none", "min_promotion_score", "Promote no worse score",
      [](v1::Board& board, Text text) {
        if (text != "none") board.mutable_league()->set_min_promotion_score(ParseScore(text));
      });
  add("--max-idle-drop", "N", "max_idle_drop",
      "Drop a member one tier for each season that it misses, up to this many",
      [](v1::Board& board, Text text) {
        board.mutable_league()->set_max_idle_drop(ParseCountOrZero(text));
      });
  const auto with_teams = [this] {
    given_.set_teams(true);
    paths_.emplace_back("teams");
  };
  command.add_flag_callback("--teams", with_teams, "Also rank the teams that scores name");
}

void SettingOptions::CheckForNewBoard() const {
  if (calendar_) RequirePeriod(*calendar_);
}

void SettingOptions::CheckForUpdateOf(const v1::Board& board) const {
  if (calendar_ && !board.seasons().has_calendar()) RequirePeriod(*calendar_);
  if (given_.has_seasons() && !board.has_seasons() && !calendar_ && !manual_seasons_) {
    throw Failure(
        "the board has no seasons, and could not lose them again; to start them, add --period or "
        "--manual-seasons",
        ExitCode::kUsage);
  }
}

v1::Board SettingOptions::ToBoard(const std::string& name) const {
  v1::Board board = given_;
  board.set_name(name);
  if (calendar_) *board.mutable_seasons()->mutable_calendar() = *calendar_;
  return board;
}

google::protobuf::FieldMask SettingOptions::Mask() const {
  google::protobuf::FieldMask mask;
  mask.mutable_paths()->Assign(paths_.begin(), paths_.end());
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  if (calendar_) v1::Calendar::GetReflection()->ListFields(*calendar_, &fields);
  for (const auto* field : fields) mask.add_paths("seasons.calendar." + field->name());
  // To the server, every three days is daily too.
  if (calendar_ && calendar_->period() == v1::PERIOD_DAILY && calendar_->every_days() == 0) {
    mask.add_paths("seasons.calendar.every_days");
    mask.add_paths("seasons.calendar.anchor_date");
  }
  return mask;
}

Table SettingsTable(const v1::Board& board, const v1::Season& season, const Times& next_ends,
                    std::optional<int64_t> total) {
  const v1::SeasonSettings& seasons = board.seasons();
  const v1::League& league = board.league();
  const bool has_grace = seasons.grace().seconds() > 0 || seasons.grace().nanos() > 0;
  return Fields({
      {"board", board.name()},
      {"entries", total ? FormatCount(*total) : ""},
      {"order", FormatOrders(board)},
      {"mode", EnumWord(board.mode())},
      {"rank style", EnumWord(board.rank_style())},
      {"min score", board.has_min_score() ? FormatScore(board.min_score()) : ""},
      {"max score", board.has_max_score() ? FormatScore(board.max_score()) : ""},
      {"season", FormatSeason(season)},
      {"seasons end", FormatSeasonEnds(board)},
      {"next ends", FormatTimes(next_ends)},
      {"seasons kept", board.has_seasons() ? FormatCount(seasons.keep()) : ""},
      {"grace", has_grace ? FormatDuration(seasons.grace()) : ""},
      {"close queue", seasons.close_queue()},
      {"rolling", seasons.rolling() > 0 ? FormatCount(seasons.rolling(), "season") : ""},
      {"tiers", FormatTiers(league)},
      {"cohort size", board.has_league() ? FormatCount(league.cohort_size()) : ""},
      {"min promotion score",
       league.has_min_promotion_score() ? FormatScore(league.min_promotion_score()) : ""},
      {"max idle drop", league.max_idle_drop() > 0 ? FormatCount(league.max_idle_drop()) : ""},
      {"teams", board.teams() ? "yes" : ""},
  });
}

}  // namespace rung::cli
