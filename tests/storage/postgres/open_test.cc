// Connecting, creating the tables, and refusing a database that can lose commits.

#include <future>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/storage/postgres/fixture.h"

namespace rung::storage {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

auto IsRefused(const std::string& text) {
  return IsError(absl::StatusCode::kFailedPrecondition, text);
}

auto IsRefusedAsUnsafe(const std::string& cause) {
  return AllOf(IsRefused(cause), IsRefused("--postgres-allow-data-loss"));
}

class OpenTest : public PostgresTest {
 protected:
  // Later options override earlier ones.
  absl::Status Open(const std::string& options = "") {
    return OpenPostgresLog({tenant_.connection() + options}).status();
  }

  void TearDown() override {
    tenant_.admin().Await("SELECT count(*) = 0 FROM pg_stat_replication");
    Query("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots");
  }
};

TEST_F(OpenTest, NodesThatStartTogetherCreateTheTablesOnce) {
  Query("ALTER ROLE " + tenant_.name() + " SET default_transaction_isolation = serializable");
  std::vector<std::future<absl::Status>> nodes(6);
  for (auto& node : nodes) node = std::async(std::launch::async, [this] { return Open(); });
  for (auto& node : nodes) EXPECT_THAT(node.get(), Succeeds());
  EXPECT_EQ(Query("SELECT count(*) FROM rung_log"), "1");
}

TEST_F(OpenTest, EachSchemaIsAClusterOfItsOwn) {
  ASSERT_THAT(tenant_.Open()->Acquire({}, "node"), Succeeds());
  const std::string second = "\"Second of " + tenant_.name() + "\"";
  Query("CREATE SCHEMA " + second + " AUTHORIZATION " + tenant_.name());
  Query("ALTER ROLE " + tenant_.name() + " SET search_path = " + second + ", " + tenant_.name());
  EXPECT_EQ(tenant_.Open()->Describe().value(), LogState{});
}

TEST_F(OpenTest, ARoleWithNoSchemaIsToldWhatToRun) {
  EXPECT_THAT(Open("options=-csearch_path=public"), IsRefused("CREATE SCHEMA"));
  EXPECT_THAT(Open("options=-csearch_path=missing"), IsRefused("CREATE SCHEMA"));
}

TEST_F(OpenTest, TablesOfANewerVersionAreRefused) {
  ASSERT_THAT(Open(), Succeeds());
  Query("UPDATE rung_schema SET version = 3");
  EXPECT_THAT(Open(), IsRefused("version 3"));
}

TEST_F(OpenTest, TheVersionRisesOnlyWhenThisNodeBecomesTheWriter) {
  ASSERT_THAT(Open(), Succeeds());
  Query("ALTER TABLE rung_schema DROP CONSTRAINT rung_schema_pkey");
  for (const bool published : {false, true}) {
    Query("UPDATE rung_schema SET version = 1");
    if (published) Query("CREATE PUBLICATION " + tenant_.name() + " FOR TABLE rung_schema");
    const std::unique_ptr<RecordLog> log = tenant_.Open();
    EXPECT_TRUE(IsFenced(log->Acquire({.epoch = 99}, "late").status()));
    EXPECT_EQ(Query("SELECT version FROM rung_schema"), "1");
    EXPECT_THAT(log->Acquire(log->Describe().value(), "node"), Succeeds());
    EXPECT_EQ(Query("SELECT version FROM rung_schema"), "2");
  }
}

TEST_F(OpenTest, FsyncOffIsRefusedUnlessAccepted) {
  const ServerSetting fsync("fsync", "off");
  EXPECT_THAT(Open(), IsRefusedAsUnsafe("fsync"));
  EXPECT_THAT(OpenPostgresLog({tenant_.connection(), /*allow_data_loss=*/true}), Succeeds());
}

TEST_F(OpenTest, StandbysAreRefusedUnlessCommitsWaitForOne) {
  ASSERT_THAT(Open(), Succeeds());
  const Admin standby("replication=true application_name=east");
  EXPECT_THAT(Open(), IsRefusedAsUnsafe("\"east\""));
  EXPECT_THAT(Open(), IsRefusedAsUnsafe("On a managed service"));
  const ServerSetting synchronous("synchronous_standby_names", "east");
  EXPECT_THAT(Open(), Succeeds());
}

TEST_F(OpenTest, AStandbyThatIsDownIsKnownByItsSlot) {
  Query("SELECT pg_create_physical_replication_slot('west', true)");
  EXPECT_THAT(Open(), IsRefusedAsUnsafe("slot \"west\""));
}

TEST_F(OpenTest, BackupsAndLogicalReplicationAreNotStandbys) {
  const Admin backup("replication=true application_name=pg_basebackup");
  Admin renamed_backup("replication=true application_name=nightly");
  renamed_backup.Query("CREATE_REPLICATION_SLOT pg_basebackup_1 TEMPORARY PHYSICAL");
  const Admin subscriber("replication=database application_name=warehouse");
  Query("SELECT pg_create_logical_replication_slot('changes', 'pgoutput')");
  EXPECT_THAT(Open(), Succeeds());
}

TEST_F(OpenTest, DeadAndHungHostsDoNotHideThePrimary) {
  const SilentPort hung;
  const std::string dead = SilentPort().number();
  EXPECT_THAT(Open(absl::StrCat("host=127.0.0.1,127.0.0.1,127.0.0.1,localhost port=", hung.number(),
                                ",", dead, ",", hung.number(), ",", Tenant::port())),
              Succeeds());
}

TEST_F(OpenTest, AUriMayEndWithTheNewlineOfItsFile) {
  EXPECT_THAT(OpenPostgresLog({absl::StrCat("postgresql://", tenant_.name(), ":", kPassword,
                                            "@127.0.0.1:", Tenant::port(), "/postgres\n")}),
              Succeeds());
}

TEST_F(OpenTest, ConnectingHasADeadline) {
  const SilentPort hung;
  EXPECT_THAT(Open("port=" + hung.number()), IsUnavailable("did not answer in time"));
}

TEST_F(OpenTest, AServerThatTakesNoWritesIsNotUsed) {
  EXPECT_THAT(Open("options=-cdefault_transaction_read_only=on"), IsUnavailable("read-only"));
}

TEST_F(OpenTest, ThePasswordIsNeverShown) {
  EXPECT_EQ(tenant_.Open()->location(),
            "PostgreSQL database postgres at 127.0.0.1:" + Tenant::port());

  const std::string server = "127.0.0.1:" + Tenant::port();
  for (const std::string& malformed : {
           tenant_.connection() + "password=two hunter2",
           tenant_.connection() + "password='hunter2",
           tenant_.connection() + "user= password=hunter2",
           tenant_.connection() + "port=1,2",
           "postgresql://rung:hunter2%zz@" + server,
           "postgresql://rung:a@hunter2@" + server,
           "postgresql://rung:hunter2/a@" + server,
           "postgresql://rung:1/hunter2@" + server,
           "postgres:/rung:hunter2@" + server,
       }) {
    const absl::Status status = OpenPostgresLog({malformed}).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << malformed;
    EXPECT_THAT(status.ToString(), Not(HasSubstr("hunter2")));
  }
  for (const std::string& refused : {std::string("password=hunter2"), std::string("dbname=missing"),
                                     "port=" + SilentPort().number()}) {
    const absl::Status status = Open(refused);
    EXPECT_THAT(status, IsUnavailable());
    EXPECT_THAT(status.ToString(), Not(HasSubstr("hunter2")));
  }
}

}  // namespace
}  // namespace rung::storage
