-- Refuses an edit to an entity that a store holds, or may hold. The editor takes the hold for as
-- long as its transaction lasts, so a load waits for the edit. The function runs as its owner, since
-- an operator need have no right to these tables.
CREATE OR REPLACE FUNCTION entdef_guard() RETURNS trigger LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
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
  IF TG_OP = 'UPDATE' AND EXISTS (SELECT FROM entdef_refused WHERE entity_id = OLD.entity_id) THEN
    RAISE object_in_use USING MESSAGE = format(
      'entity %s has changes in entdef_refused, which would overwrite this edit', OLD.entity_id);
  END IF;
  DELETE FROM entdef_holds WHERE entity_id = OLD.entity_id AND opening = 0;
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION entdef_guard() FROM PUBLIC;
