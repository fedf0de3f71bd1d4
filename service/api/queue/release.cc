#include "service/api/queue/release.h"

#include <utility>

#include "core/queue/tasks/lease_commands.h"

namespace rung::service {
namespace {

// The server's own request, since the worker's token may have been revoked. It deletes itself.
class Release final : public Request {
 public:
  explicit Release(std::vector<std::string> tokens) : tokens_(std::move(tokens)) {
    nack_.command.release = true;
    for (const std::string& token : tokens_) {
      nack_.command.tokens.push_back(LeaseToken::Parse("token", token).value());
    }
    operations = {&operation_, 1};
    runs_while_draining = true;
  }

  void Done(absl::Status /*status*/) override { delete this; }

 private:
  const std::vector<std::string> tokens_;
  Bound<NackTasks> nack_{NackTasks()};
  Operation* const operation_ = &nack_;
};

}  // namespace

std::vector<std::string> TakeTokens(std::vector<Delivery> deliveries) {
  std::vector<std::string> tokens;
  tokens.reserve(deliveries.size());
  for (Delivery& delivery : deliveries) tokens.push_back(std::move(delivery.token));
  return tokens;
}

void ReleaseUnsent(Engine& engine, std::vector<std::string> tokens) {
  if (!tokens.empty()) engine.Submit(*new Release(std::move(tokens)));
}

}  // namespace rung::service
