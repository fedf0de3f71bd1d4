// One connection to each of the servers compared. All of them throw if a reply is not as expected.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace rung::bench {

using Clock = std::chrono::system_clock;

inline constexpr int kBatchTasks = 100;
inline const std::string kPayload(100, 'x');

inline void Expect(bool condition, std::string_view problem) {
  if (!condition) throw std::runtime_error(std::string(problem));
}

using Arrived = std::function<void(std::string_view)>;

class BatchClient {
 public:
  virtual ~BatchClient() = default;
  // Adds tasks that are due in a day.
  virtual void AddBacklog(int tasks) = 0;
  // Three round trips: schedules tasks with these ids, leases as many, and acks those. Calls
  // `arrived` with the id of each.
  virtual void Cycle(const std::vector<std::string>& ids, const Arrived& arrived) = 0;
};

class TimerClient {
 public:
  virtual ~TimerClient() = default;
  virtual void AddBacklog(int tasks) = 0;
  // Adds a task that should arrive at `due`, which is a second from now.
  virtual void AddTimer(const std::string& payload, Clock::time_point due) = 0;
  // Waits for tasks, calling `arrived` with the payload of each before acking it.
  virtual void Receive(int tasks, const Arrived& arrived) = 0;
};

// With a delay, which is all that beanstalkd has, the request's way there counts as lateness.
enum class Timing { kDelay, kDueTime };

// The servers are on loopback.
std::unique_ptr<BatchClient> RungBatchClient(int port);
// Its backlog is due at once. Unless `groups` is zero, its tasks have five priorities and that many
// groups.
std::unique_ptr<BatchClient> RungBusyClient(int port, int groups);
std::unique_ptr<BatchClient> RedisBatchClient(int port);
std::unique_ptr<TimerClient> RungTimerClient(int port, Timing timing);
std::unique_ptr<TimerClient> BeanstalkTimerClient(int port);

}  // namespace rung::bench
