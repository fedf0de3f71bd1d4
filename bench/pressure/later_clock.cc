// Preloaded, this puts C++'s wall clock ahead by a day for each byte of the file "days" in the
// working folder. The kernel's timers keep the true time.
#include <sys/stat.h>

#include <chrono>
#include <ctime>

std::chrono::system_clock::time_point std::chrono::system_clock::now() noexcept {
  struct stat file {};
  const days ahead(stat("days", &file) == 0 ? file.st_size : 0);
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  return time_point(ahead + seconds(time.tv_sec) + nanoseconds(time.tv_nsec));
}
