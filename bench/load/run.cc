#include "bench/load/run.h"

#include <algorithm>
#include <numeric>

namespace rung::bench {

double Report::LatencyMicros(double share) const {
  if (latencies.empty()) return 0;
  const auto index = static_cast<size_t>(share * static_cast<double>(latencies.size() - 1));
  return std::chrono::duration<double, std::micro>(latencies[index]).count();
}

Report Run(Client& client, const Options& options, const volatile std::sig_atomic_t& stop) {
  const uint64_t total = options.work == Work::kFill ? options.members : options.operations;
  const bool paced = options.rate > 0;
  const auto gap = std::chrono::nanoseconds(paced ? std::llround(1e9 / options.rate) : 0);
  std::vector<int> free_slots(options.in_flight);
  std::iota(free_slots.begin(), free_slots.end(), 0);
  std::vector<Clock::time_point> due_times(options.in_flight);
  const std::chrono::milliseconds timeout = options.client.timeout;

  Report report;
  const Clock::time_point start = Clock::now();
  Clock::time_point give_up = start + timeout;
  for (Clock::time_point next_due = start;;) {
    const Clock::time_point now = Clock::now();
    const bool more = report.operations < total && stop == 0;
    if (free_slots.size() == due_times.size()) {
      if (!more) break;
      give_up = now + timeout;
    }
    Expect(now < give_up, "the server has stopped replying; see --timeout");
    const bool can_send = more && !free_slots.empty();
    if (can_send && next_due <= now) {
      const auto size = std::min<uint64_t>(options.batch, total - report.operations);
      due_times[free_slots.back()] = paced ? next_due : now;
      client.Send(free_slots.back(), static_cast<int>(size));
      free_slots.pop_back();
      report.operations += size;
      next_due += gap;
    } else if (const auto slot = client.Receive(can_send ? std::min(next_due, give_up) : give_up)) {
      give_up = Clock::now() + timeout;
      report.latencies.push_back(Clock::now() - due_times[*slot]);
      free_slots.push_back(*slot);
    }
  }
  report.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  std::sort(report.latencies.begin(), report.latencies.end());
  return report;
}

}  // namespace rung::bench
