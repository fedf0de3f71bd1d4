#pragma once

#include <string>
#include <thread>
#include <utility>

#include "absl/synchronization/notification.h"
#include "service/cluster/cluster_view.h"
#include "storage/postgres/roster.h"

namespace rung::service {

// The thread that writes this node's report to the roster, and reads the others', once a second.
class NodeReporter {
 public:
  NodeReporter(storage::postgres::ConnectionString database, ClusterView& view)
      : roster_(std::move(database)), view_(view), thread_([this] { Run(); }) {}
  ~NodeReporter() { stopping_.Notify(); }

 private:
  void Run();

  storage::Roster roster_;
  ClusterView& view_;
  absl::Notification stopping_;
  std::jthread thread_;
};

}  // namespace rung::service
