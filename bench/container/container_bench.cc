// The ranked container beside a skip list, with a million members of 14 bytes picked uniformly.
#include <benchmark/benchmark.h>

#include <random>
#include <string_view>

#include "bench/container/skip_list.h"
#include "core/container/ranked.h"

namespace rung::bench {
namespace {

constexpr uint64_t kMembers = 1'000'000;

class Tree {
 public:
  size_t Put(std::string_view member, double score) {
    return ranked_.Put(member, {ScoreToWord(score)});
  }
  size_t Rank(std::string_view member) const { return ranked_.Locate(member)->rank; }

 private:
  Ranked ranked_{1};
};

// The same members and scores, in the same order, for whoever draws from it.
class Workload {
 public:
  std::string_view Member(uint64_t number) {
    for (int digit = 13; digit >= 7; --digit, number /= 10) name_[digit] = '0' + number % 10;
    return {name_, 14};
  }
  std::string_view AnyMember() { return Member(random_() % kMembers); }
  double AnyScore() { return static_cast<double>(random_() % 1'000'000'000); }

 private:
  char name_[15] = "player:0000000";
  std::mt19937_64 random_;
};

template <typename Container>
void Fill(Container& container, Workload& workload) {
  for (uint64_t i = 0; i < kMembers; ++i) container.Put(workload.Member(i), workload.AnyScore());
}

template <typename Container>
void Update(benchmark::State& state) {
  Container container;
  Workload workload;
  Fill(container, workload);
  for (auto _ : state) {
    const std::string_view member = workload.AnyMember();
    benchmark::DoNotOptimize(container.Put(member, workload.AnyScore()));
  }
}

template <typename Container>
void Rank(benchmark::State& state) {
  Container container;
  Workload workload;
  Fill(container, workload);
  for (auto _ : state) benchmark::DoNotOptimize(container.Rank(workload.AnyMember()));
}

BENCHMARK(Update<SkipList>)->Iterations(kMembers);
BENCHMARK(Update<Tree>)->Iterations(kMembers);
BENCHMARK(Rank<SkipList>)->Iterations(kMembers);
BENCHMARK(Rank<Tree>)->Iterations(kMembers);

// A baseline that ranked wrongly would prove nothing.
bool BothRankAlike() {
  SkipList list;
  Tree tree;
  Workload workload;
  for (uint64_t i = 0; i < 20'000; ++i) {
    const std::string_view member = workload.Member(i % 5'000);
    const double score = workload.AnyScore();
    if (list.Put(member, score) != tree.Put(member, score)) return false;
    if (list.Rank(workload.Member(i / 4)) != tree.Rank(workload.Member(i / 4))) return false;
  }
  return true;
}

}  // namespace
}  // namespace rung::bench

int main(int argc, char** argv) {
  if (!rung::bench::BothRankAlike()) {
    std::fputs("The skip list and the tree disagree.\n", stderr);
    return 1;
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
