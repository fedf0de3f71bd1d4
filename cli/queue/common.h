#pragma once

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "cli/frame/command.h"
#include "rung/v1/queue.pb.h"

namespace rung::cli {

template <typename Request>
void AddQueueArgument(CLI::App& command, Request& request) {
  AddName(command, "QUEUE", *request.mutable_queue(), "The queue");
}

// An option that may be repeated, and that adds exactly `words` values to `target` each time.
inline void AddRepeated(CLI::App& command, const std::string& name, int words,
                        const std::string& type_name, std::vector<std::string>& target,
                        const std::string& help) {
  AddParsed(command, name, type_name, help + "; may be repeated",
            [&target](const std::string& word) { target.push_back(word); })
      ->type_size(words)
      ->take_all();
}

// For a field that means "none" or "any" when it is empty, which a script's unset variable must
// not.
inline CLI::Option* AddNonEmpty(CLI::App& command, const std::string& name, std::string& target,
                                const std::string& help) {
  return AddParsed(command, name, "TEXT", help, [&target](const std::string& text) {
    if (text.empty()) throw Failure("it is empty; give some text, or leave the option out");
    target = text;
  });
}

// Passes on the trace that this process is part of, as it is under `rung work`.
inline void AddOwnTrace(v1::ScheduleRequest& task) {
  const char* variable = std::getenv("TRACEPARENT");
  const std::string trace = variable == nullptr ? "" : variable;
  if (trace.empty() || !std::ranges::all_of(trace, absl::ascii_isprint)) return;
  task.mutable_headers()->insert({"traceparent", trace});
}

template <typename Request>
void AddFilters(CLI::App& command, Request& request) {
  const auto add = [&](const char* name, std::string& target, const char* help) {
    AddNonEmpty(command, name, target, help)->group("Filters");
  };
  add("--id-prefix", *request.mutable_id_prefix(), "Only tasks whose id starts with this");
  add("--group", *request.mutable_group(), "Only tasks of this group");
  add("--contains", *request.mutable_contains(), "Only tasks with this in a payload or an error");
}

// An option that sets a Duration field, through its mutable_ accessor.
template <typename Message>
CLI::Option* AddDurationField(CLI::App& command, const std::string& name, Message& message,
                              google::protobuf::Duration* (Message::*field)(),
                              const std::string& help) {
  return AddParsed(command, name, "DURATION", help, [&message, field](const std::string& text) {
    *(message.*field)() = ParseDuration(text);
  });
}

}  // namespace rung::cli
