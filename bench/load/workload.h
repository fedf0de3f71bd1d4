#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "rung/options.h"

namespace rung::bench {

enum class Work { kFill, kUpdate, kRank, kTop, kMixed };

struct Options {
  const std::string& server() const { return client.addresses.front(); }

  ClientOptions client{.timeout = std::chrono::seconds(30), .retry = false};
  bool redis = false;
  std::string key = "rung-bench";
  Work work = Work::kUpdate;
  uint64_t members = 1'000'000;
  uint64_t operations = 1'000'000;
  int batch = 100;
  uint64_t top = 10;
  bool numbered = true;
  bool library = false;
  int connections = 1;
  int in_flight = 1;  // Requests, over all connections.
  double rate = 0;    // Requests a second; 0 sends each as soon as there is room.
  bool skewed = false;
  bool tied = false;
  bool check = true;
  bool check_key = true;
  bool spin = false;
  // With a repeated seed, updates would set the scores that are there already, which costs less.
  uint64_t seed = std::random_device()();
};

inline void Expect(bool holds, std::string_view problem) {
  if (!holds) throw std::runtime_error(std::string(problem));
}

inline void Expect(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(std::string(status.message()));
}

// The members and scores of a run. The same options give the same ones over either protocol.
class Workload {
 public:
  explicit Workload(const Options& options) : options_(options), random_(options.seed) {}

  // Mixed work is reads of the top, with an update as every tenth operation.
  Work NextWork() {
    if (options_.work != Work::kMixed) return options_.work;
    return ++operations_ % 10 == 0 ? Work::kUpdate : Work::kTop;
  }

  // 14 bytes, as redis-benchmark spells m:__rand_int__. Good until the next call.
  std::string_view NextMember() {
    uint64_t number = options_.work == Work::kFill ? filled_++ : Pick();
    for (int digit = 13; digit >= 5; --digit, number /= 10) name_[digit] = '0' + number % 10;
    return {name_, 14};
  }

  // Whether NextMember could have made this name.
  static bool IsMadeUp(std::string_view member) {
    return member.size() == 14 && member.starts_with("m:000") &&
           std::ranges::all_of(member.substr(5), absl::ascii_isdigit);
  }

  int64_t NextScore() {
    // In mixed work one update in ten takes first place, also after a run with a lower seed.
    if (options_.work == Work::kMixed && operations_ % 100 == 0) {
      return static_cast<int64_t>((1 + options_.seed % 1'000'000) * 1'000'000'000 + operations_);
    }
    const auto score = static_cast<int64_t>(random_() % 1'000'000'000);
    return options_.tied && score % 100 != 0 ? 500'000'000 : score;
  }

 private:
  // Skewed is Zipf's law: the nth member is picked in proportion to 1/n.
  uint64_t Pick() {
    if (!options_.skewed) return random_() % options_.members;
    const double exponent = std::uniform_real_distribution<>()(random_);
    return static_cast<uint64_t>(std::pow(options_.members + 1, exponent) - 1) % options_.members;
  }

  const Options& options_;
  std::mt19937_64 random_;
  uint64_t filled_ = 0;
  uint64_t operations_ = 0;
  char name_[15] = "m:000000000000";
};

}  // namespace rung::bench
