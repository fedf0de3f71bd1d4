// The C++ library's driver. Its protocol is in tests/e2e/clients/driver.py.
#include <google/protobuf/util/time_util.h>

#include <condition_variable>
#include <fstream>
#include <iostream>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "rung/client.h"
#include "rung/worker.h"

namespace rung {
namespace {

using Headers = std::map<std::string, std::string>;
using Json = nlohmann::json;
using google::protobuf::util::TimeUtil;
using std::chrono::milliseconds;

void Print(const Json& line) {
  static std::mutex printing;
  const std::lock_guard lock(printing);
  std::cout << line << std::endl;
}

void Answer(int64_t id, const absl::Status& status, const Json& result = {}) {
  if (status.ok()) return Print({{"id", id}, {"result", result}});
  Print({{"id", id},
         {"error",
          {{"code", absl::StatusCodeToString(status.code())},
           {"reason", ErrorReason(status)},
           {"in_doubt", InDoubt(status)},
           {"message", std::string(status.message())}}}});
}

std::string ReadFile(const std::string& path) {
  if (path.empty()) return "";
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::string Repeated(std::string text, size_t times) {
  const size_t size = text.size() * times;
  while (text.size() < size) text += text;
  return text.substr(0, size);
}

ClientOptions ParseOptions(const Json& given) {
  ClientOptions options{.addresses = given.at("addresses"),
                        .token = given.value("token", ""),
                        .replica = given.value("replica", false)};
  if (given.contains("traceparent")) {
    options.traceparent = [text = given.at("traceparent").get<std::string>()] { return text; };
  }
  if (given.contains("tls")) {
    const Json& tls = given.at("tls");
    options.tls = {.ca = ReadFile(tls.value("ca", "")),
                   .certificate = ReadFile(tls.value("cert", "")),
                   .key = ReadFile(tls.value("key", "")),
                   .server_name = tls.value("server_name", "")};
  }
  return options;
}

CallOptions OptionsOf(const Json& command) {
  CallOptions options{.timeout = milliseconds(command.at("timeout_ms"))};
  if (command.contains("replica")) options.replica = command.at("replica").get<bool>();
  return options;
}

template <typename Top>
void AddMembers(const Top& top, std::vector<std::string>& members) {
  for (const v1::Entry& entry : top.entries()) members.push_back(entry.member());
}

class Driver {
 public:
  explicit Driver(const Json& options) : client_(ParseOptions(options)) {}
  ~Driver() { client_.Close(); }

  void Run(const Json& command) {
    const std::string verb = command.at("do");
    if (verb == "add") return Add(command);
    if (verb == "top") return Top(command);
    if (verb == "pop") return Pop(command);
    if (verb == "schedule") return Schedule(command);
    if (verb == "restore") return InBackground(&Driver::Restore, command);
    if (verb == "walk") return InBackground(&Driver::Walk, command);
    if (verb == "watch") return InBackground(&Driver::Watch, command);
    if (verb == "work") return Work(command);
    if (verb == "stop") return worker_->Stop(milliseconds(command.at("timeout_ms")));
    if (verb == "proceed") return Proceed();
    throw std::invalid_argument("there is no verb " + verb);
  }

 private:
  template <typename Request, typename Summarize>
  void Call(const Json& command, const Request& request, Summarize summarize) {
    const auto answer = [id = command.at("id").get<int64_t>(), summarize](const auto& response) {
      Answer(id, response.status(), response.ok() ? Json(summarize(*response)) : Json());
    };
    client_.CallAsync(request, answer, OptionsOf(command));
  }

  void InBackground(void (Driver::*run)(const Json&), const Json& command) {
    threads_.emplace_back([this, run, command] { (this->*run)(command); });
  }

  void Add(const Json& command) {
    v1::AddScoreRequest request;
    request.set_board(command.at("board").get<std::string>());
    request.set_member(Repeated(command.at("member"), command.value("repeat", 1)));
    request.set_score(command.at("score"));
    request.set_mode(v1::SCORE_MODE_INCREMENT);
    request.set_request_id(command.value("request_id", ""));
    Call(command, request, [](const auto& added) { return added.entry().score(); });
  }

  static v1::TopNRequest TopRequest(const Json& command) {
    v1::TopNRequest request;
    request.set_board(command.at("board").get<std::string>());
    request.set_n(command.at("n"));
    return request;
  }

  void Top(const Json& command) {
    Call(command, TopRequest(command), [](const auto& top) { return top.entries_size(); });
  }

  void Pop(const Json& command) {
    v1::PopDueRequest request;
    request.add_queues(command.at("queue").get<std::string>());
    *request.mutable_wait() = TimeUtil::MillisecondsToDuration(command.at("wait_ms"));
    Call(command, request, [](const auto& popped) {
      std::vector<std::string> ids;
      for (const v1::Delivery& delivery : popped.deliveries()) ids.push_back(delivery.task().id());
      return ids;
    });
  }

  void Schedule(const Json& command) {
    v1::ScheduleRequest request;
    request.set_queue("q");
    request.set_id(command.at("task").get<std::string>());
    request.set_payload(command.at("payload").get<std::string>());
    request.set_request_id(command.value("request_id", ""));
    const auto headers = command.value("headers", Headers());
    request.mutable_headers()->insert(headers.begin(), headers.end());
    Call(command, request, [](const auto& /*scheduled*/) { return nullptr; });
  }

  void Restore(const Json& command) {
    v1::RestoreKeyRequest request;
    request.set_key(command.at("key").get<std::string>());
    *request.mutable_time() = TimeUtil::MillisecondsToTimestamp(command.at("time_ms"));
    int64_t size = 0;
    const auto note = [&](const v1::RestoreKeyResponse& progress) {
      size = progress.restored().size();
      return absl::OkStatus();
    };
    const absl::Status end = client_.Stream(request, note, OptionsOf(command));
    Answer(command.at("id"), end, size);
  }

  void Walk(const Json& command) {
    std::vector<std::string> members;
    for (const auto& page : client_.Pages(TopRequest(command))) {
      if (!page.ok()) return Answer(command.at("id"), page.status());
      AddMembers(*page, members);
    }
    Answer(command.at("id"), absl::OkStatus(), members);
  }

  void Watch(const Json& command) {
    v1::WatchTopNRequest request;
    request.set_board(command.at("board").get<std::string>());
    const auto show = [](const v1::WatchTopNResponse& top) {
      std::vector<std::string> members;
      AddMembers(top, members);
      Print({{"event", "top"}, {"members", members}});
      return true;
    };
    Answer(command.at("id"), client_.Watch(request, show, {}, OptionsOf(command)));
  }

  void Work(const Json& command) {
    worker_.emplace(client_,
                    WorkerOptions{.queues = {command.at("queue").get<std::string>()},
                                  .concurrency = command.at("concurrency"),
                                  .lease = milliseconds(command.at("lease_ms"))},
                    [this](const Job& job) { return Handle(job); });
    threads_.emplace_back([this, command] { Answer(command.at("id"), worker_->Run()); });
  }

  JobResult Handle(const Job& job) {
    const auto announce = [&](const char* event) {
      Print({{"event", event}, {"task", job.task.id()}});
    };
    const Headers headers(job.task.headers().begin(), job.task.headers().end());
    Print({{"event", "started"}, {"task", job.task.id()}, {"headers", headers}});
    const absl::Cleanup at_end = [&] { announce("ended"); };

    const std::string& kind = job.task.payload();
    if (kind == "fail") throw std::runtime_error("boom");
    if (kind == "snooze") return JobResult::Snooze(std::chrono::hours(1));
    if (kind == "give_up") return JobResult::GiveUp("hopeless");
    if (kind == "reward") {
      v1::CompleteRequest reward;
      reward.add_tasks()->set_queue("receipts");
      v1::AddScoreRequest& score = *reward.add_scores();
      score.set_board("rewards");
      score.set_member(job.task.id());
      score.set_score(1);
      score.set_mode(v1::SCORE_MODE_INCREMENT);
      return JobResult::Finish(reward);
    }
    std::unique_lock lock(mutex_);
    if (kind == "stuck") proceeded_.wait(lock, [this] { return proceed_; });
    if (kind == "hold" && !proceeded_.wait(lock, job.stop, [this] { return proceed_; })) {
      announce("signalled");
      throw std::runtime_error("signalled");
    }
    return absl::OkStatus();
  }

  void Proceed() {
    const std::lock_guard lock(mutex_);
    proceed_ = true;
    proceeded_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable_any proceeded_;
  bool proceed_ = false;
  Client client_;
  std::optional<Worker> worker_;
  std::vector<std::jthread> threads_;
};

}  // namespace
}  // namespace rung

int main(int argc, char** argv) {
  std::cin.tie(nullptr);  // Or each read would flush the output, which other threads write.
  std::ios::sync_with_stdio(false);
  rung::Driver driver(nlohmann::json::parse(argv[argc - 1]));
  for (std::string line; std::getline(std::cin, line);) driver.Run(nlohmann::json::parse(line));
}
