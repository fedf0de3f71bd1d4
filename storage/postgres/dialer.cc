#include "storage/postgres/dialer.h"

#include <libpq-fe.h>
#include <netdb.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace rung::storage::postgres {
namespace {

// How long an attempt runs alone before the next starts beside it.
constexpr std::chrono::milliseconds kHeadStart{200};

absl::StatusOr<std::vector<std::string>> Resolve(const Host& host) {
  const bool unix_socket = host.name.empty() || host.name[0] == '/' || host.name[0] == '@';
  if (unix_socket || !host.address.empty()) return std::vector{host.address};

  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.name.c_str(), nullptr, &hints, &found); error != 0) {
    return absl::UnavailableError(gai_strerror(error));
  }
  std::vector<std::string> addresses;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    getnameinfo(entry->ai_addr, entry->ai_addrlen, text.data(), text.size(), nullptr, 0,
                NI_NUMERICHOST);
    addresses.emplace_back(text.data());
  }
  freeaddrinfo(found);
  return addresses;
}

}  // namespace

void CloseConnection::operator()(pg_conn* connection) const { PQfinish(connection); }

std::string LastError(const pg_conn* connection) {
  std::string message = PQerrorMessage(connection);
  std::ranges::replace_if(message, absl::ascii_isspace, ' ');
  absl::RemoveExtraAsciiWhitespace(&message);
  return message;
}

Dialer::Dialer(ConnectionString target)
    : target_(std::move(target)), lookups_(target_.hosts.size()) {}

std::vector<Dialer::Attempt> Dialer::Plan(Deadline deadline, std::vector<std::string>& failures) {
  for (size_t host = 0; host < lookups_.size(); ++host) {
    if (lookups_[host].valid()) continue;
    std::packaged_task<Addresses(const Host&)> lookup(Resolve);
    lookups_[host] = lookup.get_future();
    std::thread(std::move(lookup), target_.hosts[host]).detach();  // It cannot be interrupted.
  }
  std::vector<Attempt> attempts;
  for (size_t i = 0; i < lookups_.size(); ++i) {
    const size_t host = (first_host_ + i) % lookups_.size();
    const Addresses addresses = lookups_[host].wait_until(deadline) == std::future_status::ready
                                    ? lookups_[host].get()
                                    : absl::UnavailableError("no answer in time");
    if (!addresses.ok()) {
      failures.push_back(absl::StrCat("cannot look up ", target_.hosts[host].name, ": ",
                                      addresses.status().message()));
      continue;
    }
    for (const std::string& address : *addresses) attempts.push_back({host, address});
  }
  return attempts;
}

Handle Dialer::Start(const Attempt& attempt) const {
  const Host& host = target_.hosts[attempt.host];
  std::vector<const char*> keywords = {"host", "hostaddr", "port"};
  std::vector<const char*> values = {host.name.c_str(), attempt.address.c_str(), host.port.c_str()};
  for (const auto& [keyword, value] : target_.options) {
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  values.push_back(nullptr);
  return Handle(PQconnectStartParams(keywords.data(), values.data(), /*expand_dbname=*/0));
}

absl::StatusOr<Handle> Dialer::Dial(Deadline deadline) {
  Deadline now = Deadline::clock::now();
  std::vector<std::string> failures;
  std::vector<Attempt> planned = Plan(now + (deadline - now) / 2, failures);
  auto next = planned.begin();
  Deadline next_start = now;
  std::vector<Attempt> running;

  while (true) {
    std::erase_if(running, [&](const Attempt& attempt) {
      if (PQstatus(attempt.handle.get()) != CONNECTION_BAD) return false;
      failures.push_back(LastError(attempt.handle.get()));
      next_start = now;
      return true;
    });
    now = Deadline::clock::now();
    const bool more = next != planned.end();
    if (now >= deadline || (!more && running.empty())) break;
    if (more && now >= next_start) {
      next->handle = Start(*next);
      next->awaited_events = POLLOUT;
      running.push_back(std::move(*next++));
      next_start = now + kHeadStart;
      continue;
    }

    std::vector<pollfd> sockets;
    sockets.reserve(running.size());
    for (const Attempt& attempt : running) {
      sockets.push_back({.fd = PQsocket(attempt.handle.get()), .events = attempt.awaited_events});
    }
    const Deadline wake = more ? std::min(next_start, deadline) : deadline;
    poll(sockets.data(), sockets.size(),
         std::chrono::ceil<std::chrono::milliseconds>(wake - now).count());
    for (size_t i = 0; i < running.size(); ++i) {
      if (sockets[i].revents == 0) continue;
      const PostgresPollingStatusType progress = PQconnectPoll(running[i].handle.get());
      if (progress == PGRES_POLLING_OK) {
        first_host_ = running[i].host + 1;
        return std::move(running[i].handle);
      }
      running[i].awaited_events = progress == PGRES_POLLING_READING ? POLLIN : POLLOUT;
    }
  }

  for (const Attempt& attempt : running) {
    failures.push_back(target_.hosts[attempt.host].ToString() + " did not answer in time");
  }
  return absl::UnavailableError(absl::StrJoin(failures, "; "));
}

}  // namespace rung::storage::postgres
