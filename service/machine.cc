#include "service/machine.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/base/limits.h"
#include "service/log/logging.h"

#ifdef RUNG_JEMALLOC
#include <jemalloc/jemalloc.h>
// So that freed pages go back to the system soon, even while the server is idle.
const char* malloc_conf = "background_thread:true,dirty_decay_ms:2000";
#else
extern "C" size_t __sanitizer_get_current_allocated_bytes();  // NOLINT: the sanitizers' name.
#endif

namespace rung::service {
namespace {

// About eight times what a connection, a stream or a waiting call costs.
constexpr size_t kMemoryPerClient = 128 << 10;
// Past the limit, for buffers and for what the allocator has yet to give back.
constexpr size_t kLeastReserve = 256 << 20;
// For the log, listeners, timers, certificates, and connections to other nodes.
constexpr size_t kOwnDescriptors = 512;

#ifdef RUNG_JEMALLOC
template <typename T>
T ReadFromJemalloc(const char* name) {
  T value{};
  size_t size = sizeof(value);
  mallctl(name, static_cast<void*>(&value), &size, nullptr, 0);
  return value;
}
#endif

// The least that the process's control group, or one above it, allows.
size_t ControlGroupMemory() {
  size_t least = SIZE_MAX;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    const bool version2 = fields.at(1).empty();
    if (!version2 && fields.at(1) != "memory") continue;
    const std::filesystem::path root = version2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (std::filesystem::path group = fields.at(2);; group = group.parent_path()) {
      std::ifstream file(root / group.relative_path() /
                         (version2 ? "memory.max" : "memory.limit_in_bytes"));
      if (size_t bytes = 0; file >> bytes) least = std::min(least, bytes);
      if (!group.has_relative_path()) break;
    }
  }
  return least;
}

size_t RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace

#ifdef RUNG_JEMALLOC
size_t ProcessHeap::InUse() const {
  uint64_t epoch = 1;  // Writing this makes jemalloc gather its statistics again.
  mallctl("epoch", nullptr, nullptr, &epoch, sizeof(epoch));
  return ReadFromJemalloc<size_t>("stats.allocated");
}

uint64_t ProcessHeap::AllocatedByThisThread() const {
  thread_local const uint64_t* const total = ReadFromJemalloc<uint64_t*>("thread.allocatedp");
  return *total;
}
#else
size_t ProcessHeap::InUse() const { return __sanitizer_get_current_allocated_bytes(); }
uint64_t ProcessHeap::AllocatedByThisThread() const { return 0; }
#endif

Limits FitToMachine(Limits limits, int ports) {
  const size_t installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const size_t available = std::min(installed, ControlGroupMemory());
  const size_t reserve = std::clamp(kLeastReserve, available / 4, available / 2);
  if (limits.memory == 0) limits.memory = available - reserve;

  const size_t clients = std::clamp<size_t>(limits.memory / kMemoryPerClient, 1'000, 100'000);
  if (limits.waiters == 0) limits.waiters = clients;
  if (limits.streams == 0) limits.streams = clients;

  const size_t descriptors = RaiseDescriptorLimit();
  const size_t most = (descriptors - std::min(descriptors / 2, kOwnDescriptors)) / ports;
  if (limits.connections > most) {
    Log(LogLevel::kWarn,
        absl::StrFormat("only %d connections a port fit the limit on open files; raise `ulimit -n`",
                        most));
  }
  if (limits.connections == 0) limits.connections = std::min<size_t>(clients, 10'000);
  limits.connections = std::min(limits.connections, most);
  Log(LogLevel::kInfo,
      absl::StrFormat("allowing %s of memory, %d connections a port, %d streams and %d waiters",
                      FormatBytes(limits.memory), limits.connections, limits.streams,
                      limits.waiters));
  return limits;
}

}  // namespace rung::service
