#include <asio/ip/tcp.hpp>

#include "bench/queue/clients.h"

namespace rung::bench {
namespace {

class BeanstalkClient final : public TimerClient {
 public:
  explicit BeanstalkClient(int port) : socket_("127.0.0.1", std::to_string(port)) {
    socket_.socket().set_option(asio::ip::tcp::no_delay(true));
    socket_.unsetf(std::ios::unitbuf);
    // The default tube may hold real jobs, which the load would delete.
    socket_ << "use rung-bench\r\nwatch rung-bench\r\nignore default\r\n";
    for (const char* answer : {"USING", "WATCHING", "WATCHING"}) Await(answer);
  }

  void AddBacklog(int tasks) override {
    for (int added = 0; added < tasks; added += kBatchTasks) {
      for (int i = 0; i < kBatchTasks; ++i) Put(86'400, kPayload);
      for (int i = 0; i < kBatchTasks; ++i) Await("INSERTED");
    }
  }

  void AddTimer(const std::string& payload, Clock::time_point /*due*/) override {
    Put(1, payload);
    Await("INSERTED");
  }

  void Receive(int tasks, const Arrived& arrived) override {
    socket_ << "reserve\r\n";
    for (std::string payload; tasks > 0; --tasks) {
      const int64_t id = std::stoll(Await("RESERVED"));
      std::getline(socket_, payload);
      arrived(payload);
      socket_ << "delete " << id << (tasks > 1 ? "\r\nreserve\r\n" : "\r\n");
      Await("DELETED");
    }
  }

 private:
  void Put(int delay_seconds, const std::string& payload) {
    socket_ << "put 0 " << delay_seconds << " 30 " << payload.size() << "\r\n" << payload << "\r\n";
  }

  // Returns the rest of the line.
  std::string Await(const std::string& word) {
    std::string line;
    socket_.flush();
    std::getline(socket_, line);
    Expect(line.starts_with(word), "beanstalkd said: " + line);
    return line.substr(word.size());
  }

  asio::ip::tcp::iostream socket_;
};

}  // namespace

std::unique_ptr<TimerClient> BeanstalkTimerClient(int port) {
  return std::make_unique<BeanstalkClient>(port);
}

}  // namespace rung::bench
