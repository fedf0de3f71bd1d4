// A real PostgreSQL for the tests, on a private port and folder. One serves the whole program.

#pragma once

#include <libpq-fe.h>

#include <memory>
#include <string>

#include "storage/postgres/postgres_log.h"

namespace rung::storage {

inline constexpr char kPassword[] = "hunter2-swordfish";

// A socket on a free port of the loopback address, which takes connections and never answers.
class SilentPort {
 public:
  SilentPort();
  SilentPort(const SilentPort&) = delete;
  ~SilentPort();

  const std::string& number() const { return number_; }

 private:
  int socket_;
  std::string number_;
};

// A superuser's connection. A statement that fails throws.
class Admin {
 public:
  explicit Admin(const std::string& options = "");

  // Returns the first value of the last statement's result, or "".
  std::string Query(const std::string& sql);
  // Waits until `sql` returns true.
  void Await(const std::string& sql);

 private:
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_;
};

// Changes a setting of the server until the end of the scope.
class ServerSetting {
 public:
  ServerSetting(std::string name, const std::string& value);
  ServerSetting(const ServerSetting&) = delete;
  ~ServerSetting();

 private:
  void Apply(const std::string& value);

  const std::string name_;
  const std::string before_;
};

// A new role without privileges, and the schema that it owns.
class Tenant {
 public:
  Tenant();

  const std::string& name() const { return name_; }
  // Finds the tenant's tables by their plain names.
  Admin& admin() { return admin_; }

  static const std::string& port();
  std::string connection() const;
  std::unique_ptr<RecordLog> Open() const { return OpenPostgresLog({connection()}).value(); }

  // The FROM and WHERE of a query about the role's sessions.
  std::string sessions() const { return " FROM pg_stat_activity WHERE usename = '" + name_ + "'"; }

 private:
  std::string name_;
  Admin admin_;
};

}  // namespace rung::storage
