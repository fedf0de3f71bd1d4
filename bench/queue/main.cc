// The load for queues.py, which starts the servers and reads the numbers that this prints.
#include <algorithm>
#include <atomic>
#include <charconv>
#include <future>
#include <iostream>
#include <random>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "bench/queue/clients.h"

namespace rung::bench {
namespace {

using Microseconds = std::chrono::duration<double, std::micro>;

// The number that follows the first `mark` in `text`.
int64_t NumberAfter(char mark, std::string_view text) {
  int64_t number = -1;
  std::from_chars(text.data() + text.find(mark) + 1, text.data() + text.size(), number);
  return number;
}

// Tasks are numbered from 0.
void ExpectEachOnce(std::vector<int64_t> arrivals, int64_t tasks) {
  Expect(std::ssize(arrivals) == tasks, "too many or too few tasks arrived");
  std::ranges::sort(arrivals);
  for (int64_t i = 0; i < tasks; ++i) Expect(arrivals[i] == i, "a task was lost or repeated");
}

// Prints how many tasks were finished, and in how many seconds. Behind a backlog that is due, they
// are not the ones that it scheduled.
void Throughput(const std::function<std::unique_ptr<BatchClient>()>& connect, int seconds,
                bool behind_backlog = false) {
  constexpr int kConnections = 8;
  std::atomic<int64_t> tasks = 0;
  const Clock::time_point start = Clock::now();
  std::vector<std::future<std::vector<int64_t>>> connections(kConnections);
  for (auto& connection : connections) {
    connection = std::async(std::launch::async, [&] {
      const std::unique_ptr<BatchClient> client = connect();
      std::vector<std::string> ids(kBatchTasks);
      std::vector<int64_t> numbers;
      const Arrived arrived = [&](std::string_view id) { numbers.push_back(NumberAfter('#', id)); };
      while (Clock::now() < start + std::chrono::seconds(seconds)) {
        int64_t number = tasks.fetch_add(kBatchTasks);
        for (std::string& id : ids) id = "task#" + std::to_string(number++);
        client->Cycle(ids, arrived);
      }
      return numbers;
    });
  }
  for (auto& connection : connections) connection.wait();
  std::cout << tasks << ' ' << std::chrono::duration<double>(Clock::now() - start).count() << '\n';

  std::vector<int64_t> arrivals;
  for (auto& connection : connections)
    std::ranges::copy(connection.get(), std::back_inserter(arrivals));
  if (!behind_backlog) ExpectEachOnce(std::move(arrivals), tasks);
}

// Prints the microseconds from each task's due time to its arrival, at 1,000 tasks a second. They
// are scheduled from several connections, so that waiting for the disk does not lower the rate.
void Lateness(const std::function<std::unique_ptr<TimerClient>()>& connect, int seconds) {
  constexpr int kProducers = 8;
  const int tasks = seconds * 1000;
  const Clock::time_point start = Clock::now() + std::chrono::milliseconds(100);
  const auto produce = [&](int first) {
    const std::unique_ptr<TimerClient> client = connect();
    // At random moments: on a fixed beat, every task would fall due just as another is scheduled.
    std::mt19937 random(first);
    std::uniform_int_distribution<int> offset_us(0, kProducers * 1000);
    for (int i = first; i < tasks; i += kProducers) {
      std::this_thread::sleep_until(start + std::chrono::milliseconds(i) +
                                    std::chrono::microseconds(offset_us(random)));
      const Clock::time_point due = Clock::now() + std::chrono::seconds(1);
      std::string payload = absl::StrCat("#", i, "@", due.time_since_epoch().count());
      payload.resize(kPayload.size(), ' ');
      client->AddTimer(payload, due);
    }
  };
  std::vector<std::future<void>> producers(kProducers);
  for (int i = 0; i < kProducers; ++i) producers[i] = std::async(std::launch::async, produce, i);

  std::vector<Microseconds> lateness;
  std::vector<int64_t> arrivals;
  connect()->Receive(tasks, [&](std::string_view payload) {
    const Clock::time_point due{Clock::duration(NumberAfter('@', payload))};
    lateness.emplace_back(Clock::now() - due);
    arrivals.push_back(NumberAfter('#', payload));
  });
  for (std::future<void>& producer : producers) producer.get();
  ExpectEachOnce(std::move(arrivals), tasks);
  for (const Microseconds late : lateness) std::cout << late.count() << '\n';
}

}  // namespace
}  // namespace rung::bench

int main(int argc, char** argv) {
  namespace bench = rung::bench;
  if (argc != 5 && argc != 6) {
    std::cerr
        << "usage: queue_load throughput|backlog|by-delay|by-due-time SERVER PORT SECONDS|TASKS\n"
           "       queue_load due-backlog|behind-backlog rung PORT SECONDS|TASKS GROUPS\n";
    return 2;
  }
  // Debian's Abseil leaves this check on, and gRPC pays for it on every lock.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  const std::string job = argv[1];
  const std::string server = argv[2];
  const bool is_rung = server == "rung";
  const int port = std::stoi(argv[3]);
  const int amount = std::stoi(argv[4]);
  const auto batches =
      std::bind_front(is_rung ? bench::RungBatchClient : bench::RedisBatchClient, port);
  const auto timing = job == "by-due-time" ? bench::Timing::kDueTime : bench::Timing::kDelay;
  const auto timers = [&] {
    return is_rung ? bench::RungTimerClient(port, timing) : bench::BeanstalkTimerClient(port);
  };
  if (job == "throughput") bench::Throughput(batches, amount);
  if (job == "backlog")
    server == "redis" ? batches()->AddBacklog(amount) : timers()->AddBacklog(amount);
  const auto busy =
      std::bind_front(bench::RungBusyClient, port, argc == 6 ? std::stoi(argv[5]) : 0);
  if (job == "due-backlog") busy()->AddBacklog(amount);
  if (job == "behind-backlog") bench::Throughput(busy, amount, /*behind_backlog=*/true);
  if (job.starts_with("by-")) bench::Lateness(timers, amount);
}
