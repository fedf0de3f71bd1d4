// `rung intersect`: the members that sets, sorted sets and boards have in common.
#pragma once

#include <string>
#include <vector>

#include "cli/frame/command.h"
#include "rung/v1/sorted_set_types.pb.h"

namespace rung::cli {

class IntersectCommand {
 public:
  void Declare(CLI::App& command);
  void Run(const Connection& server, const Output& output) const;

 private:
  bool HasScores(const Connection& server) const;

  template <typename Request>
  void Intersect(const Connection& server, const Output& output, Request request) const;

  std::vector<std::string> keys_;
  std::string destination_;
  bool count_only_ = false;
  std::vector<double> weights_;
  v1::Aggregate aggregate_ = v1::AGGREGATE_UNSPECIFIED;
};

}  // namespace rung::cli
