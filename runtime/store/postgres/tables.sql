-- What format 2 adds. A table with no key cannot be updated once it is published, unless it has a
-- replica identity. A store of format 1 that comes back writes nothing without entdef_openings.
ALTER TABLE entdef_state REPLICA IDENTITY FULL;
DROP TABLE IF EXISTS entdef_openings;

CREATE TABLE entdef_bases (
  process bigint PRIMARY KEY,
  opening bigint NOT NULL,
  is_open boolean NOT NULL,
  lease interval NOT NULL,
  last_save bigint NOT NULL
);
CREATE UNLOGGED TABLE entdef_leases (
  process bigint PRIMARY KEY,
  opening bigint NOT NULL,
  epoch bigint, -- NULL where another store has found the lease lost, and has started its time
  expires timestamptz NOT NULL,
  since timestamptz NOT NULL
);
CREATE UNLOGGED TABLE entdef_holds (
  entity_id bigint PRIMARY KEY,
  opening bigint NOT NULL,
  serial bigint NOT NULL
);
