// What a command prints: text for people or, with --json, one JSON object a line for scripts.
//
// Results go to standard output and are flushed at once. Remarks go to standard error, so that a
// pipe gets only results. Text may hold any bytes: it is made printable here.
#pragma once

#include <google/protobuf/message.h>

#include <string_view>

#include "cli/text/table.h"

namespace rung::cli {

class Output {
 public:
  explicit Output(bool json) : json_(json) {}

  bool json() const { return json_; }

  // Prints one result: `data` for scripts, or else the table or the line.
  void Show(const google::protobuf::Message& data, const Table& table) const;
  void Show(const google::protobuf::Message& data, std::string_view line) const;

  // A line for people that is not part of the result. Scripts do not get it.
  void Remark(std::string_view line) const;

  // A line that scripts' logs need too.
  static void Warn(std::string_view line);

  // Whether standard output is a terminal, and not a file or a pipe.
  static bool OnTerminal();

  // Writes bytes to standard output as they are. Throws a Failure if they cannot be written.
  static void WriteRaw(std::string_view bytes);

 private:
  bool json_;
};

}  // namespace rung::cli
