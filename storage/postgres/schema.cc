#include "storage/postgres/schema.h"

#include "absl/strings/str_format.h"
#include "core/base/status.h"

namespace rung::storage::postgres {
namespace {

constexpr uint64_t kSchemaVersion = 2;  // As kCreateSchema and kRaiseVersion store it.

constexpr char kInspectSchema[] = R"(
  SELECT to_regclass('rung_schema') IS NOT NULL,
         has_schema_privilege(current_schema(), 'CREATE'),
         current_user::text,
         current_setting('rung.search_path'))";

// Segments are tables of their own and not partitions, because dropping a partition locks its
// parent, which every reader uses. Each write is one function, and so one statement.
constexpr char kCreateSchema[] = R"(DO $create$ BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('rung'), hashtext(current_schema()));
  IF EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema()
             AND tablename = 'rung_schema') THEN
    RETURN;
  END IF;

  CREATE TABLE rung_schema (version bigint PRIMARY KEY);
  INSERT INTO rung_schema VALUES (2);

  -- No indexed column ever changes, so the page is cleaned as it fills, with no vacuum.
  CREATE TABLE rung_log (
    shard integer PRIMARY KEY, floor bigint NOT NULL, head bigint NOT NULL, epoch bigint NOT NULL,
    owner text NOT NULL, segment bigint NOT NULL) WITH (fillfactor = 50);
  INSERT INTO rung_log VALUES (0, 1, 0, 0, '', 1);

  CREATE TABLE rung_segments (first bigint PRIMARY KEY, last bigint);

  CREATE TABLE rung_nodes (
    address text PRIMARY KEY, loaded boolean NOT NULL, position bigint NOT NULL,
    lag_microseconds bigint NOT NULL, seen timestamptz NOT NULL);

  CREATE FUNCTION rung_start_segment(start bigint) RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    EXECUTE format('CREATE TABLE rung_records_%s (sequence bigint PRIMARY KEY, record bytea NOT NULL)
      WITH (toast_tuple_target = 8160, autovacuum_enabled = off, toast.autovacuum_enabled = off)',
      start);
    EXECUTE format('ALTER TABLE rung_records_%s ALTER record SET STORAGE EXTERNAL', start);
    UPDATE rung_segments SET last = start - 1 WHERE last IS NULL;
    INSERT INTO rung_segments VALUES (start, NULL);
    UPDATE rung_log SET segment = start WHERE shard = 0;
  END $$;
  PERFORM rung_start_segment(1);

  -- Ends with NULL if a record that is due has been trimmed or lost.
  CREATE FUNCTION rung_read(after bigint, budget bigint) RETURNS SETOF bytea LANGUAGE plpgsql
  SET enable_sort = off AS $$
  DECLARE
    state rung_log;
    start bigint;
    stored record;
  BEGIN
    SELECT * INTO STRICT state FROM rung_log WHERE shard = 0;
    IF after >= state.head THEN RETURN; END IF;
    <<segments>>
    FOR start IN SELECT first FROM rung_segments
        WHERE after + 1 >= state.floor AND (last IS NULL OR last > after) ORDER BY first LOOP
      FOR stored IN EXECUTE format(
          'SELECT * FROM rung_records_%s WHERE sequence > $1 ORDER BY sequence', start) USING after
      LOOP
        EXIT segments WHEN stored.sequence <> after + 1;
        RETURN NEXT stored.record;
        after := after + 1;
        budget := budget - octet_length(stored.record);
        IF budget <= 0 OR after = state.head THEN RETURN; END IF;
      END LOOP;
    END LOOP;
    RETURN NEXT NULL;
  EXCEPTION WHEN undefined_table THEN
    RETURN NEXT NULL;
  END $$;

  -- False means fenced.
  CREATE FUNCTION rung_append(writer bigint, number bigint, bytes bytea) RETURNS boolean
  LANGUAGE plpgsql AS $$
  DECLARE
    start bigint;
  BEGIN
    UPDATE rung_log SET head = number WHERE shard = 0 AND epoch = writer AND head = number - 1
      RETURNING segment INTO start;
    IF FOUND THEN
      EXECUTE format('INSERT INTO rung_records_%s VALUES ($1, $2)', start) USING number, bytes;
      RETURN true;
    END IF;
    -- A repeat. The first attempt can be visible and yet on no standby, so this one writes too:
    -- a standby that confirms its commit has everything before it.
    UPDATE rung_log SET head = number WHERE shard = 0 AND epoch = writer AND head = number;
    IF NOT FOUND THEN RETURN false; END IF;
    RETURN EXISTS (SELECT FROM rung_read(number - 1, 0) AS stored WHERE stored = bytes);
  END $$;

  -- False means fenced. Each trim starts a segment, so appends never have to.
  CREATE FUNCTION rung_trim(writer bigint, before bigint) RETURNS boolean LANGUAGE plpgsql AS $$
  DECLARE
    state rung_log;
    start bigint;
  BEGIN
    UPDATE rung_log SET floor = greatest(floor, least(before, head))
      WHERE shard = 0 AND epoch = writer RETURNING * INTO state;
    IF NOT FOUND THEN RETURN false; END IF;
    IF state.head >= state.segment THEN PERFORM rung_start_segment(state.head + 1); END IF;
    SET LOCAL lock_timeout = '10ms';
    FOR start IN SELECT first FROM rung_segments WHERE last < state.floor LOOP
      BEGIN
        EXECUTE format('DROP TABLE IF EXISTS rung_records_%s', start);
        DELETE FROM rung_segments WHERE first = start;
      EXCEPTION WHEN lock_not_available THEN
        NULL;  -- Somebody is reading it. The next trim tries again.
      END;
    END LOOP;
    RETURN true;
  END $$;
END $create$)";

// Version 1 has the same tables, and records of format 1 only. Its rung_schema has no key, without
// which a table that logical replication publishes cannot be updated.
constexpr char kRaiseVersion[] = R"(DO $$ BEGIN
  IF (SELECT version FROM rung_schema) >= 2 THEN RETURN; END IF;
  UPDATE rung_schema SET version = 2;
EXCEPTION WHEN object_not_in_prerequisite_state THEN
  ALTER TABLE rung_schema ADD PRIMARY KEY (version);
  UPDATE rung_schema SET version = 2;
END $$)";

}  // namespace

absl::Status RaiseSchemaVersion(Database& database) { return database.Run(kRaiseVersion).status(); }

absl::Status EnsureSchema(Database& database) {
  RUNG_ASSIGN_OR_RETURN(const Row schema, database.RunForRow(kInspectSchema));
  const bool exists = schema.Boolean(0);
  const bool may_create = schema.Boolean(1);
  if (!may_create) {  // Needed for good, since segments come and go.
    return absl::FailedPreconditionError(absl::StrFormat(
        "%s: role %s has no schema to create tables in; make the first one in its search_path (%s) "
        "with CREATE SCHEMA ... AUTHORIZATION \"%s\"",
        database.location(), schema.Text(2), schema.Text(3), schema.Text(2)));
  }
  if (!exists) RUNG_RETURN_IF_ERROR(database.Run(kCreateSchema).status());

  RUNG_ASSIGN_OR_RETURN(const Row version, database.RunForRow("SELECT version FROM rung_schema"));
  if (version.Bigint(0) <= kSchemaVersion) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrFormat(
      "%s: Rung's tables are of version %d, and this rungd knows only up to %d; upgrade it",
      database.location(), version.Bigint(0), kSchemaVersion));
}

}  // namespace rung::storage::postgres
