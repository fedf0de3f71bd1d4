#include "service/metrics/process_collector.h"

#include <unistd.h>

#include <chrono>
#include <ctime>
#include <filesystem>
#include <fstream>

#include "service/metrics/scrape.h"

namespace rung::service {
namespace {

const std::chrono::duration<double> kStartTime =
    std::chrono::system_clock::now().time_since_epoch();

void ReportResidentMemory(Scrape& scrape) {
  size_t mapped_pages = 0;
  size_t resident_pages = 0;
  if (std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages) {
    scrape.Gauge("process_resident_memory_bytes", "Memory that the process has in RAM.")
        .Add(resident_pages * getpagesize());
  }
}

void ReportDisk(const std::string& folder, Scrape& scrape) {
  std::error_code error;
  const std::filesystem::space_info disk = std::filesystem::space(folder, error);
  if (error) return;
  scrape.Gauge("rung_disk_free_bytes", "Room left on the data folder's disk.").Add(disk.available);
  scrape.Gauge("rung_disk_size_bytes", "Size of the data folder's disk.").Add(disk.capacity);
}

}  // namespace

std::vector<prometheus::MetricFamily> ProcessCollector::Collect() const {
  Scrape scrape;
  scrape.Gauge("rung_build_info", "Always 1.").Add(1, {{"version", version_}});
  scrape.Gauge("process_start_time_seconds", "When the process started, in Unix time.")
      .Add(kStartTime.count());
  scrape.Counter("process_cpu_seconds_total", "User and system time of all threads.")
      .Add(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  ReportResidentMemory(scrape);
  if (!data_dir_.empty()) ReportDisk(data_dir_, scrape);
  return std::move(scrape).Finish();
}

}  // namespace rung::service
