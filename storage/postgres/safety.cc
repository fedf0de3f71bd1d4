#include "storage/postgres/safety.h"

#include "absl/strings/str_cat.h"
#include "core/base/status.h"

namespace rung::storage::postgres {
namespace {

// An ordinary role sees only the process and the name of a WAL sender, and not whether it is
// synchronous, so that comes from the setting. A sender that is connected to a database is logical.
// An idle physical slot stands for a standby that is down.
constexpr char kInspectSafety[] = R"(
  SELECT current_setting('fsync')::boolean,
         current_setting('synchronous_standby_names') <> '',
         (SELECT string_agg(name, ', ' ORDER BY name) FROM (
            SELECT format('"%s"', sender.application_name) AS name
              FROM pg_stat_replication AS sender JOIN pg_stat_activity AS activity USING (pid)
              WHERE activity.datid IS NULL
                AND sender.application_name !~ '^(pg_basebackup$|pg_receivewal$|barman_)'
                AND pid NOT IN (SELECT pid FROM pg_stat_progress_basebackup)
                AND NOT EXISTS (SELECT FROM pg_replication_slots WHERE active_pid = pid
                                AND temporary AND slot_name ~ '^pg_basebackup_')
            UNION ALL
            SELECT format('slot "%s"', slot_name) FROM pg_replication_slots
              WHERE slot_type = 'physical' AND NOT active) AS standbys))";

absl::Status CanLoseCommits(const Database& database, const std::string& cause_and_remedy) {
  return absl::FailedPreconditionError(
      absl::StrCat(database.location(), " can lose acknowledged writes: ", cause_and_remedy));
}

}  // namespace

absl::Status CheckKeepsCommits(Database& database) {
  RUNG_ASSIGN_OR_RETURN(const Row server, database.RunForRow(kInspectSafety));
  const bool syncs = server.Boolean(0);
  const bool waits_for_standbys = server.Boolean(1);
  const std::string standbys = server.Text(2);
  if (!syncs)
    return CanLoseCommits(
        database, "fsync is off. Turn it on, or accept the risk with --postgres-allow-data-loss");
  if (waits_for_standbys || standbys.empty()) return absl::OkStatus();
  return CanLoseCommits(
      database,
      absl::StrCat(
          "its standbys (", standbys,
          ") are all asynchronous. Set synchronous_standby_names. On a managed service, such as "
          "one with a Multi-AZ standby, check instead that it copies each commit synchronously "
          "below PostgreSQL, and that its failover never promotes one of these; if so, nothing is "
          "at risk, and --postgres-allow-data-loss skips this check"));
}

}  // namespace rung::storage::postgres
