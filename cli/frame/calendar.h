// Calendars on the command line, for seasons and recurring tasks alike.
#pragma once

#include <optional>
#include <string>

#include "cli/frame/options.h"
#include "rung/v1/calendar.pb.h"

namespace rung::cli {

// Declares --period, --cron, --local-time, --time-zone and the rest. Any one of them sets `target`.
void AddCalendar(CLI::App& command, std::optional<v1::Calendar>& target);

// For a new calendar. Throws a Failure unless an option has said how often it recurs.
void RequirePeriod(const v1::Calendar& calendar);

// "weekly on monday at 04:00 Europe/Paris"
std::string FormatCalendar(const v1::Calendar& calendar);

// The `next_times` of a reply.
using Times = google::protobuf::RepeatedPtrField<google::protobuf::Timestamp>;
std::string FormatTimes(const Times& times);

}  // namespace rung::cli
