// Preloaded, this adds 10 ms to every sync. A sync that finds the file "stall" in the working
// folder removes it, and takes a second.
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <thread>

extern "C" int fdatasync(int fildes) {
  const bool stall = unlink("stall") == 0;
  std::this_thread::sleep_for(std::chrono::milliseconds(stall ? 1000 : 10));
  return static_cast<int>(syscall(SYS_fdatasync, fildes));
}
