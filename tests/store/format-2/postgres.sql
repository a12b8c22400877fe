-- Format 2 in PostgreSQL, as pg_dump --inserts wrote it. It is never written again.

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA fixture;

CREATE FUNCTION fixture.entdef_guard() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
  holder bigint;
BEGIN
  PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true);
  DELETE FROM entdef_holds WHERE entity_id = OLD.entity_id
    AND opening NOT IN (SELECT opening FROM entdef_bases WHERE is_open);
  INSERT INTO entdef_holds VALUES (OLD.entity_id, 0, 0) ON CONFLICT DO NOTHING;
  SELECT process INTO holder FROM entdef_bases LEFT JOIN entdef_leases USING (process, opening)
    WHERE is_open AND (epoch IS NULL
      OR opening = (SELECT opening FROM entdef_holds WHERE entity_id = OLD.entity_id));
  IF FOUND THEN
    RAISE object_in_use USING
      MESSAGE = format('entity %s is in use by process %s, which would overwrite this edit',
                       OLD.entity_id, holder),
      HINT = 'Edit it when it is not loaded. If that process has ended for good: '
        || 'UPDATE entdef_bases SET is_open = false WHERE process = ' || holder;
  END IF;
  DELETE FROM entdef_holds WHERE entity_id = OLD.entity_id AND opening = 0;
  RETURN NULL;
END $$;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE fixture."Hero" (
    entity_id bigint NOT NULL,
    entity_type text NOT NULL COLLATE pg_catalog."C",
    gold bigint,
    "at.x" double precision,
    "at.y" double precision,
    "at.z" double precision,
    name text COLLATE pg_catalog."C",
    "@space" bigint DEFAULT 0 NOT NULL
);

CREATE TABLE fixture.entdef_bases (
    process bigint NOT NULL,
    opening bigint NOT NULL,
    is_open boolean NOT NULL,
    lease interval NOT NULL,
    last_save bigint NOT NULL
);

CREATE UNLOGGED TABLE fixture.entdef_holds (
    entity_id bigint NOT NULL,
    opening bigint NOT NULL,
    serial bigint NOT NULL
);

CREATE TABLE fixture.entdef_ids (
    process bigint NOT NULL,
    next_id bigint NOT NULL
);

CREATE TABLE fixture.entdef_kept (
    entity_id bigint NOT NULL,
    version bigint NOT NULL,
    entity_type text NOT NULL COLLATE pg_catalog."C",
    field text NOT NULL COLLATE pg_catalog."C",
    value text COLLATE pg_catalog."C"
);

CREATE UNLOGGED TABLE fixture.entdef_leases (
    process bigint NOT NULL,
    opening bigint NOT NULL,
    epoch bigint,
    expires timestamp with time zone NOT NULL,
    since timestamp with time zone NOT NULL
);

CREATE TABLE fixture.entdef_schemas (
    version bigint NOT NULL,
    definition text NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE fixture.entdef_state (
    format bigint NOT NULL
);

ALTER TABLE ONLY fixture.entdef_state REPLICA IDENTITY FULL;

INSERT INTO fixture."Hero" VALUES (2, 'Hero', 20, 1, 2.5, -3, 'bob', 4000000000);
INSERT INTO fixture."Hero" VALUES (3, 'Hero', 30, 2, 2.5, -3, NULL, 14);
INSERT INTO fixture."Hero" VALUES (1, 'Hero', 11, 0, 2.5, -3, 'ann', 0);

INSERT INTO fixture.entdef_bases VALUES (0, 1799070929894927, true, '00:01:00', 0);

INSERT INTO fixture.entdef_holds VALUES (1, 1799070929894927, 1);

INSERT INTO fixture.entdef_ids VALUES (0, 16777221);

INSERT INTO fixture.entdef_kept VALUES (4, 1, 'Pet', '', NULL);
INSERT INTO fixture.entdef_kept VALUES (4, 1, 'Pet', 'at', '[0,0]');
INSERT INTO fixture.entdef_kept VALUES (4, 1, 'Pet', '@space', '9');

INSERT INTO fixture.entdef_leases VALUES (0, 1799070929894927, 0, '2027-01-04 13:56:29.895479+00', '2027-01-04 13:55:29.55269+00');

INSERT INTO fixture.entdef_schemas VALUES (1, 'schema 2 0
entity Hero 3
  field gold u32
  field at vector 3
  field name str 8 unique Hero
entity Pet 1
  field at vector 2
');
INSERT INTO fixture.entdef_schemas VALUES (2, 'schema 1 0
entity Hero 3
  field gold u32
  field at vector 3
  field name str 8 unique Hero
');

INSERT INTO fixture.entdef_state VALUES (2);

ALTER TABLE ONLY fixture."Hero"
    ADD CONSTRAINT entdef_1_0_key0 PRIMARY KEY (entity_id);

ALTER TABLE ONLY fixture.entdef_bases
    ADD CONSTRAINT entdef_bases_pkey PRIMARY KEY (process);

ALTER TABLE ONLY fixture.entdef_holds
    ADD CONSTRAINT entdef_holds_pkey PRIMARY KEY (entity_id);

ALTER TABLE ONLY fixture.entdef_ids
    ADD CONSTRAINT entdef_ids_pkey PRIMARY KEY (process);

ALTER TABLE ONLY fixture.entdef_kept
    ADD CONSTRAINT entdef_kept_pkey PRIMARY KEY (entity_id, version, field);

ALTER TABLE ONLY fixture.entdef_leases
    ADD CONSTRAINT entdef_leases_pkey PRIMARY KEY (process);

ALTER TABLE ONLY fixture.entdef_schemas
    ADD CONSTRAINT entdef_schemas_pkey PRIMARY KEY (version);

CREATE UNIQUE INDEX entdef_1_0_2 ON fixture."Hero" USING btree (name);

CREATE TRIGGER entdef_guard AFTER DELETE OR UPDATE ON fixture."Hero" FOR EACH ROW WHEN ((current_setting('entdef.store'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION fixture.entdef_guard();

REVOKE ALL ON FUNCTION fixture.entdef_guard() FROM PUBLIC;

